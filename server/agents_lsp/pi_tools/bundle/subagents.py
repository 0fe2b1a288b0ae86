"""The subagents that a prompt folder defines."""

from agents_lsp.hosts.pi.sections import joined
from agents_lsp.model.prompt import Part
from agents_lsp.pi_tools.bundle.apply import PREAMBLE_FILE, text_part
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.markdown import frontmatter_end
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot

SUBAGENT_PREAMBLE = f"subagent/{PREAMBLE_FILE}"
_AGENTS_FOLDER = "subagent/agents"


def subagent_names(snap: Snapshot, bundle: Bundle | None) -> list[str]:
    names = snap.names(paths.resolve(bundle.folder, _AGENTS_FOLDER)) if bundle else ()
    return sorted(name.removesuffix(".md") for name in names if name.endswith(".md") and name[0] != ".")


def subagent_file(bundle: Bundle, name: str) -> str:
    return paths.resolve(bundle.folder, f"{_AGENTS_FOLDER}/{name}.md")


def subagent_prompt(snap: Snapshot, bundle: Bundle | None, name: str) -> list[Part]:
    """The custom prompt that a runner gives the subagent."""
    if bundle is None:
        raise RefusalError(f"There is no subagent {code(name)}, as no prompt folder applies here.")
    folder, known = paths.resolve(bundle.folder, _AGENTS_FOLDER), subagent_names(snap, bundle)
    if name not in known:
        advice = f"; use {listed([*map(code, known)], 'or')}" if known else ""
        raise RefusalError(f"There is no subagent {code(name)} in {snap.label(folder)}{advice}.")
    content = snap.read(path := subagent_file(bundle, name))
    if content.fault and not content.is_legible:
        raise RefusalError(f"{snap.label(path)} is {content.fault.cause}. {content.fault.remedy}.")
    body = content.text[frontmatter_end(content.text) :].strip()
    parts = (
        Part(f'<active_agent name="{name}"/>'),
        text_part(snap, paths.resolve(bundle.folder, SUBAGENT_PREAMBLE), "preamble"),
        Part(body, "subagent", path) if body else None,
    )
    return joined("\n\n", ([part] for part in parts if part))
