"""What Claude Code adds once the model has read a file."""

from collections.abc import Iterable, Sequence

from agents_lsp.hosts.base import Added, Load, with_entries
from agents_lsp.hosts.claude import settings
from agents_lsp.hosts.claude.frontmatter import in_scope
from agents_lsp.hosts.claude.markup import stripped, text_as_sent
from agents_lsp.model.sources import OnRead, Source, SourceKind
from agents_lsp.syntax.lines import utf16_key, utf16_length
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

# In UTF-16 units, for each file.
_LONGEST_TEXT = 150_000
_LONGEST_FALLBACK = 100_000
_PREVIEW = 2000


def after_read(load: Load, path: str, sent: Sequence[Source]) -> Added:
    """The user's scoped rules, the subfolders' files, the project's scoped rules, and last `AGENTS.md`."""
    snap, start = load.snap, load.start
    if not (paths.is_within(path, start) and paths.is_within(snap.entry(path).real, start)):
        return Added([])
    users, project = _rules_from_the_start(load)
    nested, fallbacks, compared = list[Source](), list[Source](), list[Source]()
    for folder in load.folders_to(path):
        found = [*with_entries(each for each in load.in_subfolder(folder).sources if not each.name)]
        fallbacks += [source for _, source in found if source.prepare is fallback_text]
        own = [(entry, source) for entry, source in found if source.prepare is not fallback_text]
        nested += sorted((source for _, source in own), key=lambda source: source.trigger != OnRead(folder))
        compared += [source for entry, source in own if entry.kind is not SourceKind.RULE]
    # A file is met once, even if its scope does not match there. What was sent before goes by its path.
    sent_paths = {source.path for source in sent}
    added = [each for each in _once([*users, *nested, *project]) if _is_triggered(each, path)]
    added = [each for each in added if each.path not in sent_paths]
    # An `AGENTS.md` and its imports go by their text instead, but not against the user's own files.
    compared += [source for entry, source in with_entries(sent) if not _is_users(load, entry)]
    texts = {text_as_sent(each.content.text) for each in compared} if fallbacks else set()
    added += [each for each in _once(fallbacks) if text_as_sent(each.content.text) not in texts]
    added = [each for each in added if each.path != path]
    return Added(added, [reason for each in added if (reason := _why_cut(snap, each))])


def late_text(source: Source) -> str:
    """Stripped as at the start, but not trimmed, and cut at the last whole line within the limit."""
    text = stripped(source.content.text)
    if utf16_length(text) <= _LONGEST_TEXT:
        return text
    head = utf16_key(text)[: 2 * (_LONGEST_TEXT + 1)].decode("utf-16-be", "ignore")
    return head.rpartition("\n")[0] or head[:-1]


def fallback_text(source: Source) -> str:
    """Of a late `AGENTS.md` or its import. A long one gives only a preview."""
    text = stripped(source.content.text)
    return text[: _PREVIEW - len(source.path)] if _is_previewed(source, text) else text


def _is_previewed(source: Source, text: str) -> bool:
    return utf16_length(source.path + text) > _LONGEST_FALLBACK


def _rules_from_the_start(load: Load) -> tuple[list[Source], list[Source]]:
    """The user's and the project's, with their imports. No approval lets in a late file from outside."""
    users, project = [], []
    for entry, source in with_entries(load.sources):
        is_inside = paths.is_within(source.real, load.start) or not (source.via or source.real != source.path)
        if entry.kind is SourceKind.RULE and _is_users(load, entry):
            users.append(source)
        elif entry.kind is SourceKind.RULE and is_inside:
            project.append(source)
    return users, project


def _is_users(load: Load, entry: Source) -> bool:
    return any(
        paths.is_within(entry.path, home)
        for home in (settings.home_folder(load.snap, load.start), settings.MANAGED_FOLDER)
    )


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
    name, text = snap.label(source.path), stripped(source.content.text)
    if source.prepare is fallback_text and _is_previewed(source, text):
        return f"Claude Code sends only a preview of {name}, as it is over {_LONGEST_FALLBACK:,} characters."
    is_cut = utf16_length(text) > _LONGEST_TEXT
    return f"Claude Code cuts {name} at {_LONGEST_TEXT:,} characters." if is_cut else None
