"""Which instruction files and rules Copilot CLI sends at the start, and which after a read."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from agents_lsp.hosts.base import Load
from agents_lsp.hosts.copilot import settings
from agents_lsp.hosts.copilot.files import (
    IN_CLAUDE_FOLDER,
    NAMES,
    OWN_NAME,
    RULE_SUFFIX,
    files_below,
    named_files,
    rule_files,
)
from agents_lsp.hosts.copilot.imports import as_written, expand, tagged_imports
from agents_lsp.hosts.copilot.scopes import Scope, read_header
from agents_lsp.hosts.search import entry_source
from agents_lsp.model.sources import Found, OnRead, Reason, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code, xml_escaped
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import UNSEEN, Kind

_IN_RULE = Reason(Why.NOT_EXPANDED, "it expands no refs in a rule")
_IN_GEMINI_FILE = Reason(Why.NOT_EXPANDED, "it expands no refs in a `GEMINI.md`")
_PLAIN_NAMES = tuple(name for name in NAMES if "/" not in name)


def find_at_start(snap: Snapshot, start: str) -> Found:
    top, home = settings.top_of(snap, start), settings.home_folder(snap, start)
    ends, between = [*dict.fromkeys((top, start))], [*paths.ancestors(start, top)][1:-1]
    searches = (
        *(named_files(snap, folder, [OWN_NAME]) for folder in ends),
        *(named_files(snap, folder, _PLAIN_NAMES) for folder in ends),
        [path for folder in between for path in named_files(snap, folder, NAMES)],
    )
    entries = [found for files in searches for found in _each_once(snap, files, _entry, top)]
    rules = [path for folder in ends for path in rule_files(snap, folder)]
    if snap.reach is Reach.MACHINE:
        entries[:0] = (
            _entry(snap, path, home) for path in named_files(snap, home, [os.path.basename(OWN_NAME)])
        )
        rules[:0] = files_below(snap, paths.child(home, "instructions"), RULE_SUFFIX)
        for folder in settings.folders_in_variable(snap, start, "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"):
            rules += files_below(snap, folder, RULE_SUFFIX, hidden=True)
    found = [*_without_copies(snap, entries), *_each_once(snap, dict.fromkeys(rules), _rule, top)]
    return _joined([*found, Found((), tuple(_passed_over(snap, ends, between)))])


def find_on_read(snap: Snapshot, start: str, folder: str) -> Found:
    top = settings.top_of(snap, start)
    entries = [_entry(snap, path, top, from_target=True) for path in named_files(snap, folder, NAMES)]
    rules = [_rule(snap, path, top) for path in rule_files(snap, folder)]
    sources, skipped = _joined([_if_inside(snap, found, top) for found in (*entries, *rules)])
    later = (each._replace(trigger=OnRead(folder)) if each.is_at_start else each for each in sources)
    return Found(tuple(each._replace(listing=None, prepare=_escaped) for each in later), skipped)


def triggered(load: Load, path: str, sent: Sequence[Source]) -> list[Source]:
    """The start's rules that match, then the files of each folder that leads to `path`, innermost first."""
    known = {source.real for source in sent if not source.via and not source.is_at_start}
    nested = (source for folder in _searched_for(load, path) for source in load.in_subfolder(folder).sources)
    added, is_wanted = [], False
    for source in (*load.sources, *nested):
        # An import goes with its entry file, even if it was sent before.
        if not source.via and (is_wanted := source.real not in known and _fits(source, path)):
            known.add(source.real)
        if is_wanted:
            added.append(source)
    return added


def _searched_for(load: Load, path: str) -> Iterable[str]:
    """Those from the root to the start folder are never searched again."""
    if not paths.is_within(paths.parent(path), settings.top_of(load.snap, load.start)):
        return ()
    return takewhile(lambda each: not paths.is_within(load.start, each), paths.ancestors(paths.parent(path)))


def _fits(source: Source, path: str) -> bool:
    trigger = source.trigger
    if not isinstance(trigger, OnRead) or not paths.is_within(path, trigger.folder):
        return False
    return not trigger.globs or Scope(trigger.globs).covers(paths.segments(path, trigger.folder))


def _each_once(
    snap: Snapshot, files: Iterable[str], read: Callable[[Snapshot, str, str], Found], top: str
) -> Iterator[Found]:
    """Of two paths to one file, the first counts."""
    first: dict[str, str] = {}
    for path in files:
        if (earlier := first.setdefault(snap.entry(path).real, path)) == path:
            yield read(snap, path, top)
        else:
            reason = f"it is the same file as {code(snap.label(earlier))}"
            yield Found((), (Skip(path, Why.ALREADY_SENT, reason),))


def _if_inside(snap: Snapshot, found: Found, top: str) -> Found:
    if not found.sources or paths.is_within(found.sources[0].real, snap.entry(top).real):
        return found
    reason = "after a read it follows no link that leads out of the repository"
    return Found((), (Skip(found.sources[0].path, Why.OUTSIDE, reason, "Copy the file here"),))


def _entry(snap: Snapshot, path: str, boundary: str, *, from_target: bool = False) -> Found:
    """With `from_target`, the refs of a linked file start where the link leads."""
    if skip := _unusable(snap, path):
        return Found((), (skip,))
    if os.path.basename(path).lower() == "gemini.md":
        return Found(
            (entry_source(snap, SourceKind.INSTRUCTIONS, path)._replace(unfollowed=_IN_GEMINI_FILE),)
        )
    base = paths.parent(snap.entry(path).real if from_target else path)
    return Found(expand(snap, path, base, boundary))


@query
def _rule(snap: Snapshot, path: str, top: str) -> Found:
    if skip := _unusable(snap, path):
        return Found((), (skip,))
    rule = entry_source(snap, SourceKind.RULE, path)._replace(unfollowed=_IN_RULE)
    globs, description, is_excluded = read_header(rule.content.text)
    if is_excluded:
        return Found((), (Skip(path, Why.DISABLED, "its `excludeAgent` keeps it for other agents"),))
    if not globs:
        return Found((rule,))
    place = paths.relative(rule.real, top) if paths.is_within(rule.real, top) else rule.real
    cells = (", ".join(globs), f"'{place}'", description)
    row = "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
    return Found((rule._replace(trigger=OnRead(top, globs), listing=row, prepare=_escaped),))


def _unusable(snap: Snapshot, path: str) -> Skip | None:
    kind, content = snap.entry(path).kind, snap.read(path)
    if kind is not Kind.FILE and kind not in UNSEEN:
        return not_a_file(path, kind)
    return Skip(path, Why.EMPTY, "it is empty") if content.was_read and not content.size else None


def _without_copies(snap: Snapshot, entries: Iterable[Found]) -> Iterator[Found]:
    """Two files are equal if they are so with their imports."""
    first: dict[object, Source] = {}
    for found in entries:
        if found.sources and found.sources[0].content.was_read:
            entry = found.sources[0]
            tags = (
                (snap.entry(each.target).real, bool(each.files))
                for source in found.sources
                for each in tagged_imports(source)
            )
            twin = first.setdefault((entry.content.verbatim, *tags), entry)
            if twin is not entry:
                reason = f"{code(snap.label(twin.path))} has the same text"
                found = Found((), (Skip(entry.path, Why.ALREADY_SENT, reason),))
        yield found


def _passed_over(snap: Snapshot, ends: list[str], between: list[str]) -> Iterator[Skip]:
    for path in (path for folder in ends for path in named_files(snap, folder, [IN_CLAUDE_FOLDER])):
        reason = f"it does not read the {code(IN_CLAUDE_FOLDER)} of the repository's root or the start folder"
        yield Skip(path, Why.NOT_RECOGNIZED, reason, "Move it up, out of `.claude`")
    for path in (path for folder in between for path in rule_files(snap, folder)):
        yield Skip(
            path, Why.OTHER_START, "it takes no rules from folders between the root and the start folder"
        )


def _joined(found: Sequence[Found]) -> Found:
    return Found(
        tuple(source for each in found for source in each.sources),
        tuple(skip for each in found for skip in each.skipped),
    )


def _escaped(source: Source) -> str:
    return xml_escaped(as_written(source))
