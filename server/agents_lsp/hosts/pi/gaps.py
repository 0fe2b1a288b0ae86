"""What Pi may send that is not rendered. Each of these costs exactness."""

from collections.abc import Iterator, Sequence

from agents_lsp.hosts.pi import package
from agents_lsp.hosts.pi.builtins import EXTENSION_OF_TOOL, mcp_servers
from agents_lsp.hosts.pi.context import PROMPT_FILES
from agents_lsp.hosts.pi.models import Model
from agents_lsp.hosts.pi.settings import PROJECT_FOLDER, agent_folder, is_trusted
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.bundle.owner import owner_of
from agents_lsp.pi_tools.extensions import Influence
from agents_lsp.pi_tools.tools import PiTool, entries_for
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_SEE_LIVE = "`render --live` shows what Pi really sends."


def gaps(
    snap: Snapshot, start: str, extensions: Sequence[Influence], active: Sequence[PiTool], model: Model | None
) -> list[str]:
    """One note for each."""
    return [
        *_about_extensions(extensions, model),
        *_duplicate_tools(extensions),
        *_about_builtins(snap, start, active),
        *_odd_prompt_files(snap, start),
    ]


def bundle_gaps(snap: Snapshot, start: str, bundle: Bundle, *, changes_prompt: bool) -> Iterator[str]:
    """A bundle is shown as its author means it, which Pi may not follow."""
    installed = {snap.entry(entry.path).real for entry in entries_for(snap, start, None)}
    if any(snap.entry(entry.path).real not in installed for entry in bundle.entries if entry.enabled):
        yield f"The bundle of {snap.label(bundle.folder)} is shown as if it were installed in Pi."
    if changes_prompt and ((owner := owner_of(snap, bundle)) or not package.is_installed(snap, start)):
        who = snap.label(owner.path) if owner else "an extension"
        yield f"Pi does not read {snap.label(bundle.folder)}; {who} is assumed to apply it. {_SEE_LIVE}"


def _about_extensions(extensions: Sequence[Influence], model: Model | None) -> Iterator[str]:
    # A package may have many entries, and gets one note.
    unknowns: dict[str, dict[str, None]] = {}
    for each in extensions:
        if each.failure:
            yield f"Pi may refuse to start, as the extension {each.name} {each.failure}. {_SEE_LIVE}"
            continue
        clauses = list(each.unknowns)
        if each.adds_models and model and model.context_window is None:
            clauses.append("registers a provider, which may give the model another name")
        unknowns.setdefault(each.name, {}).update(dict.fromkeys(clauses))
    for name, known in unknowns.items():
        if known:
            yield f"The extension {name} {'; it '.join(known)}. {_SEE_LIVE}"


def _duplicate_tools(extensions: Sequence[Influence]) -> Iterator[str]:
    owners: dict[str, Influence] = {}
    for each in extensions:
        for tool in each.tools:
            if (first := owners.setdefault(tool, each)) is not each:
                yield f"Pi refuses to start, as both {first.name} and {each.name} register {code(tool)}."


def _about_builtins(snap: Snapshot, start: str, active: Sequence[PiTool]) -> Iterator[str]:
    if servers := mcp_servers(snap, start):
        yield f"Not shown: what MCP adds for {listed([*map(code, servers)])}, which only the server can tell."
    for tool in active:
        if tool.name in EXTENSION_OF_TOOL and tool.registration is None:
            yield f"Pi words {code(tool.name)} by the other tools that it has. {_SEE_LIVE}"


def _odd_prompt_files(snap: Snapshot, start: str) -> Iterator[str]:
    folders = [agent_folder(snap), *([paths.child(start, PROJECT_FOLDER)] if is_trusted(snap, start) else [])]
    for path in (paths.child(folder, name) for folder in folders for name in PROMPT_FILES.values()):
        if (kind := snap.entry(path).kind) in (Kind.FOLDER, Kind.SPECIAL):
            yield f"Not shown: what Pi makes of {snap.label(path)}, which is {kind.value}."
