"""What Claude Code adds once the model has read a file."""

from collections.abc import Iterable, Sequence

from agents_lsp.hosts.base import Added, Load, with_entries
from agents_lsp.hosts.claude import settings
from agents_lsp.hosts.claude.frontmatter import in_scope
from agents_lsp.hosts.claude.markup import stripped
from agents_lsp.model.sources import OnRead, Source
from agents_lsp.syntax.lines import utf16_key, utf16_length
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

# In UTF-16 units, for each file.
_LONGEST_TEXT = 150_000
_LONGEST_FALLBACK = 100_000


def after_read(load: Load, path: str, sent: Sequence[Source]) -> Added:
    """The user's scoped rules, the subfolders' files, the project's scoped rules, and last `AGENTS.md`."""
    snap, start = load.snap, load.start
    if not (paths.is_within(path, start) and paths.is_within(snap.entry(path).real, start)):
        return Added([])
    homes = (settings.home_folder(snap), settings.MANAGED_FOLDER)
    users, project, nested, fallbacks = list[Source](), list[Source](), list[Source](), list[Source]()
    for entry, source in with_entries(load.sources):
        if any(paths.is_within(entry.path, home) for home in homes):
            users.append(source)
        # No approval lets in a late import or link from outside.
        elif paths.is_within(source.real, start) or not (source.via or source.real != source.path):
            project.append(source)
    for folder in load.folders_to(path):
        for source in load.in_subfolder(folder).sources:
            (fallbacks if source.prepare is fallback_text else nested).append(source)
    own = _once(each for each in (*users, *nested, *project) if _is_triggered(each, path))
    # These go by the path as it is reached, and the fallbacks by the real one.
    sent_paths, sent_reals = {each.path for each in sent}, {each.real for each in (*sent, *nested)}
    added = [each for each in own if each.path not in sent_paths]
    added += [each for each in _once(fallbacks) if each.real not in sent_reals]
    added = [each for each in added if each.path != path]
    return Added(added, [reason for each in added if (reason := _why_cut(snap, each))])


def late_text(source: Source) -> str:
    """Stripped as at the start, but not trimmed, and cut at the last whole line within the limit."""
    text = fallback_text(source)
    if utf16_length(text) <= _LONGEST_TEXT:
        return text
    head = utf16_key(text)[: 2 * (_LONGEST_TEXT + 1)].decode("utf-16-be", "ignore")
    return head.rpartition("\n")[0] or head[:-1]


def fallback_text(source: Source) -> str:
    return stripped(source.content.text)


def _is_triggered(source: Source, path: str) -> bool:
    trigger = source.trigger
    if not isinstance(trigger, OnRead):
        return False
    return not trigger.globs or in_scope(trigger.globs, paths.segments(path, trigger.folder))


def _once(sources: Iterable[Source]) -> list[Source]:
    first: dict[str, Source] = {}
    for source in sources:
        first.setdefault(source.real, source)
    return list(first.values())


def _why_cut(snap: Snapshot, source: Source) -> str | None:
    name, length = snap.label(source.path), utf16_length(fallback_text(source))
    if source.prepare is fallback_text and length + len(source.path) > _LONGEST_FALLBACK:
        return f"Claude Code sends only a preview of {name}, as it is over {_LONGEST_FALLBACK:,} characters."
    return f"Claude Code cuts {name} at {_LONGEST_TEXT:,} characters." if length > _LONGEST_TEXT else None
