"""The file that replaces Gemini CLI's system prompt once `GEMINI_SYSTEM_MD` asks for it."""

import os
import re
from collections.abc import Iterator

from agents_lsp.hosts.base import Load
from agents_lsp.hosts.gemini.settings import PROJECT_FOLDER, env_file, home_folder, variable
from agents_lsp.hosts.gemini.tools import TOOLS
from agents_lsp.hosts.search import entry_source, expand_names
from agents_lsp.hosts.settings import environment, origin
from agents_lsp.model.sources import Found, Reason, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import JS_SPACE
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

_VARIABLE = "GEMINI_SYSTEM_MD"
_USUAL = f"{PROJECT_FOLDER}/system.md"
_LISTS = {SourceKind.SKILL: "${AgentSkills}", SourceKind.SUBAGENT: "${SubAgents}"}
_TOOL_LIST = "${AvailableTools}"
_NO_REFS = Reason(Why.NOT_EXPANDED, "it expands no refs in a system prompt")


def find_system_prompt(snap: Snapshot, start: str) -> Found:
    path = path_for(snap, start)
    reason, remedy = f"{code(_VARIABLE)} does not ask for it", f"Put `{_VARIABLE}=1` in `.gemini/.env`"
    unused = (each for each in expand_names(snap, start, [_USUAL]) if each != path)
    skipped = tuple(Skip(each, Why.DISABLED, reason, remedy) for each in unused)
    if path is None:
        return Found((), skipped)
    if not snap.is_file(path):
        return Found((), (*skipped, not_a_file(path, snap.entry(path).kind)))
    source = entry_source(snap, SourceKind.SYSTEM, path)
    return Found((source._replace(unfollowed=_NO_REFS, prepare=_text),), skipped)


def lists(snap: Snapshot, start: str, kind: SourceKind) -> bool:
    """Whether the system prompt has a place for the definitions of this kind."""
    path = path_for(snap, start)
    return kind in _LISTS and (not path or not snap.is_file(path) or _LISTS[kind] in snap.read(path).text)


def inexact_reasons(load: Load) -> Iterator[str]:
    snap, path = load.snap, path_for(load.snap, load.start)
    if path and not snap.is_file(path):
        name = origin(snap, _VARIABLE, variable(snap, load.start, _VARIABLE))
        yield f"Gemini CLI does not start without {snap.label(path)}, which {name} asks for."
    elif path and _TOOL_LIST in snap.read(path).text:
        yield f"Gemini CLI puts the names of its tools in place of {code(_TOOL_LIST)} in {snap.label(path)}."


def notes(load: Load) -> Iterator[str]:
    if file := unopened(load.snap, load.start):
        yield f"{load.snap.label(file)} is not opened, and is taken not to set {code(_VARIABLE)}."
    kinds = {source.kind for source in load.definitions().sources}
    for kind, placeholder in _LISTS.items():
        if kind in kinds and not lists(load.snap, load.start, kind):
            yield f"No {kind} is listed, as the replaced system prompt has no {code(placeholder)}."


def single_spaced(text: str) -> str:
    """The system prompt never has two blank lines in a row."""
    return re.sub(r"\n{3,}", "\n\n", text)


def unopened(snap: Snapshot, start: str) -> str | None:
    """A `.env` file that is not Gemini CLI's own holds secrets, and is asked only for a reason."""
    file = None if _VARIABLE in environment(snap) else env_file(snap, start)
    if file is None or os.path.basename(paths.parent(file)) == PROJECT_FOLDER:
        return None
    return None if expand_names(snap, start, [_USUAL]) else file


def path_for(snap: Snapshot, start: str) -> str | None:
    value = "" if unopened(snap, start) else (variable(snap, start, _VARIABLE).value or "").strip()
    if value.lower() in ("", "0", "false"):
        return None
    if value.startswith("~/"):
        return paths.resolve(paths.parent(home_folder(snap, start)), value[2:])
    return paths.resolve(start, _USUAL if value.lower() in ("1", "true") else value)


def _text(source: Source) -> str:
    """The lists that take the place of two of its variables are shown as listings."""
    text = source.content.text
    for placeholder in _LISTS.values():
        text = text.replace(placeholder, "")
    text = re.sub(r"\$\{(\w+)_ToolName\}", lambda match: match[1] if match[1] in TOOLS else match[0], text)
    return single_spaced(text.strip(JS_SPACE))
