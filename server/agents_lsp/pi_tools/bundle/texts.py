"""The text files of a prompt folder."""

from agents_lsp.pi_tools.bundle.apply import PREAMBLE_FILE
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.bundle.subagents import SUBAGENT_PREAMBLE, subagent_file, subagent_names
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT


def preamble_files(snap: Snapshot, bundle: Bundle) -> list[str]:
    named = (paths.resolve(bundle.folder, name) for name in (PREAMBLE_FILE, SUBAGENT_PREAMBLE))
    return [path for path in named if snap.entry(path).kind not in ABSENT]


def text_files(snap: Snapshot, bundle: Bundle) -> list[str]:
    agents = (subagent_file(bundle, name) for name in subagent_names(snap, bundle))
    return [*preamble_files(snap, bundle), *(path for path in agents if snap.entry(path).kind not in ABSENT)]
