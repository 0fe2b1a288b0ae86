"""The settings that replace Codex's system prompt, or add to it."""

from collections.abc import Iterator

from agents_lsp.hosts.base import NO_EXPANSION
from agents_lsp.hosts.codex.settings import config_errors, path_in, setting
from agents_lsp.hosts.search import entry_source, value_source
from agents_lsp.hosts.settings import Problem
from agents_lsp.model.sources import Found, Skip, SourceKind, Why, not_a_file, stripped
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.snapshot import Snapshot

_FILE_KEY = "model_instructions_file"


def prompt_sources(snap: Snapshot, start: str) -> Found:
    """In the order sent. A file comes before `instructions`, whichever layer names it."""
    path = _named_file(snap, start)
    system = _system_file(snap, path) if path else _text(snap, start, SourceKind.SYSTEM, "instructions")
    return system.then(_text(snap, start, SourceKind.APPEND, "developer_instructions"))


def startup_errors(snap: Snapshot, start: str) -> list[str]:
    path = _named_file(snap, start)
    return [*config_errors(snap, start)] + [
        f"Codex does not start until its {code(_FILE_KEY)} {snap.label(skip.path)} is mended: {skip.reason}."
        for skip in (_system_file(snap, path).skipped if path else ())
        if skip.why is not Why.UNSEEN
    ]


def file_problems(snap: Snapshot, folder: str, holder: str) -> Iterator[Problem]:
    """The same, at the key in the settings file that names the file."""
    name, named_in = setting(snap, folder, _FILE_KEY)
    if named_in != holder:
        return
    start = max(snap.read_settings(holder).text.find(_FILE_KEY), 0)
    for skip in _system_file(snap, path_in(snap, holder, name)).skipped:
        if skip.why is not Why.UNSEEN:
            yield Problem(
                Span(start, start + len(_FILE_KEY)),
                f"Codex does not start, as it cannot use {code(snap.label(skip.path))}: {skip.reason}",
                "Name a file with text in it; the path starts at the folder of this file",
                is_absence=skip.why is Why.MISSING,
            )


def _named_file(snap: Snapshot, start: str) -> str | None:
    name, holder = setting(snap, start, _FILE_KEY)
    return path_in(snap, holder, name) if holder else None


def _system_file(snap: Snapshot, path: str) -> Found:
    if not snap.is_file(path):
        return Found((), (not_a_file(path, snap.entry(path).kind),))
    file = entry_source(snap, SourceKind.SYSTEM, path)._replace(unfollowed=NO_EXPANSION, prepare=stripped)
    if file.content.was_read and not file.text:
        return Found((), (Skip(path, Why.EMPTY, "it is empty"),))
    return Found((file,))


def _text(snap: Snapshot, start: str, kind: SourceKind, key: str) -> Found:
    text, holder = setting(snap, start, key)
    if not (holder and text):
        return Found()
    return Found((value_source(snap, kind, holder, text)._replace(unfollowed=NO_EXPANSION),))
