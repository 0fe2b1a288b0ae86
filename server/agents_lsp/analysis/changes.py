"""What differs between two states of one host, file by file, and the same merged over several hosts."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from agents_lsp.analysis.states import START, Event, FileState, HostState, State
from agents_lsp.hosts.base import Host
from agents_lsp.model.sources import InSubagent, OnInvoke, OnRead, SourceKind
from agents_lsp.syntax.display import code, plural
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace import paths
from agents_lsp.workspace.secrets import shown_text

_HIDDEN = "changed inside what may be credentials, which are not shown"
_WITHHELD = "changed, and its text is withheld here"
_FRONTMATTER = regex(r"\A\s*---.*?\n---", re.S)
_TOOL_KEYS = regex(r"^([\w-]*(?:[Tt]ools|permission)) *:(.*(?:\n[ \t-].*)*)", re.M)
_WORD = regex(r"""[^\s,\[\]{}"'-][^\s,\[\]{}"']*""")


class Change(NamedTuple):
    """A sentence about a file or an occasion, or two texts of it. Credentials are hidden."""

    subject: str
    what: str
    """The sentence, or which of its texts these are."""
    hosts: tuple[Host, ...]
    is_start_only: bool = False
    texts: tuple[str, str] | None = None
    file_texts: tuple[str, str] | None = None
    """The file itself, if the change in `texts` comes from an edit to it."""

    @property
    def is_withheld(self) -> bool:
        return self.what in (_HIDDEN, _WITHHELD)


def changes_between(before: HostState, after: HostState, is_edited: Callable[[str], bool]) -> list[Change]:
    """Empty only if the host would never get other text. `is_edited` answers for files that we never read."""
    changes: list[Change] = []
    touched: set[str] = set()
    shown: set[str] = set()
    for old, new in _pairs(before.files, after.files):
        if own := [*_file_changes(before, after, old, new, is_edited)]:
            changes += own
            touched |= {each.path for each in (old, new) if each}
            if old and new and old.state is not new.state:
                # Its text enters or leaves the prompts, which the sentence on its state has said.
                shown |= changed_lines(*(shown_text(each.path, each.start_text) for each in (old, new)))
    # What no single file explains: tools, the order, or which subagent gets what.
    shown |= {line for each in changes if each.texts for line in changed_lines(*each.texts)}
    for title in before.events | after.events:
        sides = before.events.get(title, Event(())), after.events.get(title, Event(()))
        if sides[0].text == sides[1].text:
            continue
        if all(side.is_prompt for side in sides):
            lines = changed_lines(*map(_own_text, sides))
            is_explained = bool(changes) and lines <= shown
            shown |= lines
        else:
            is_explained = any(part.path in touched for side in sides for part in side.parts)
        if not is_explained:
            base = Change(redact(title), "text", (after.load.host,), is_start_only=title == START)
            changes.append(_with_texts(base, *map(_shown, sides)))
    return changes


def merged(changes: Iterable[Change]) -> list[Change]:
    """Each change once, with all the hosts that it reaches."""
    changes = list(changes)
    # Hosts wrap and trim a file each in their own way. The edit to the file is what these have in common.
    forms: dict[tuple[str, tuple[str, str]], list[Change]] = {}
    for change in changes:
        if change.file_texts:
            forms.setdefault((change.subject, change.file_texts), []).append(change)
    found: dict[object, Change] = {}
    for change in changes:
        is_listing = change.what == "listing"
        alike = forms[change.subject, change.file_texts] if change.file_texts else []
        if len({each.hosts for each in alike}) > 1 and len({*map(_identity, alike)}) > 1:
            change = change._replace(what="file", texts=change.file_texts)
        # One host has its listings inside its prompt. They belong with those of the others.
        is_start_only = change.is_start_only and not is_listing
        first = found.setdefault(key := _identity(change), change)
        found[key] = first._replace(
            hosts=tuple(dict.fromkeys((*first.hosts, *change.hosts))),
            is_start_only=first.is_start_only and is_start_only,
        )
    return sorted(found.values(), key=lambda each: (each.subject, each.texts is not None))


def _identity(change: Change) -> object:
    return change.subject, change.what, change.texts and frozenset(changed_lines(*change.texts))


def changed_lines(before: str, after: str) -> set[str]:
    old, new = (Counter(filter(None, map(str.strip, text.split("\n")))) for text in (before, after))
    return {f"-{line}" for line in old - new} | {f"+{line}" for line in new - old}


def _own_text(event: Event) -> str:
    """Without the tags and words that a host puts around files, and with each piece on its own lines."""
    own = (part for part in event.parts if part.kind not in (None, "wording", "placeholder"))
    return "\n".join(shown_text(part.path or "", part.text) for part in own)


def _shown(event: Event) -> str:
    return "".join(shown_text(part.path or "", part.text) for part in event.parts)


def _with_texts(change: Change, before: str, after: str) -> Change:
    return change._replace(what=_HIDDEN) if before == after else change._replace(texts=(before, after))


def _is_sent(file: FileState | None) -> bool:
    return file is not None and file.state is not State.NEVER


def _pairs(
    before: dict[str, FileState], after: dict[str, FileState]
) -> Iterator[tuple[FileState | None, FileState | None]]:
    """By path. A definition that moved is known by its name or its text."""
    gone = {path: file for path, file in before.items() if path not in after}
    candidates = {key: file for file in gone.values() for key in _marks(file)}
    for path, new in after.items():
        old = before.get(path)
        if old is None:
            moved = (candidates[key].path for key in _marks(new) if key in candidates)
            old = next((gone.pop(each) for each in moved if each in gone), None)
        yield old, new
    yield from ((old, None) for old in gone.values())


def _marks(file: FileState) -> list[tuple[SourceKind, str]]:
    if not (file.source and file.name):
        return []
    body = _FRONTMATTER.sub("", file.source.content.text, count=1).strip()
    return [(file.kind, mark) for mark in (file.name, body) if mark]


def _file_changes(
    before: HostState,
    after: HostState,
    old: FileState | None,
    new: FileState | None,
    is_edited: Callable[[str], bool],
) -> Iterator[Change]:
    sent = [each for each in (old, new) if each and _is_sent(each)]
    if not sent:
        return
    file, label, root = sent[-1], after.load.snap.label, after.load.snap.root
    is_start_only = all(each.state is State.START for each in sent)
    base = Change(redact(label(file.real)), "", (after.load.host,), is_start_only)
    for sentence in _sentences(old, new, label):
        yield base._replace(what=redact(sentence))
    is_unread = file.source and not file.source.content.was_read and paths.is_within(file.real, root)
    if is_unread and len(sent) == 2 and is_edited(file.real):
        yield base._replace(what=_WITHHELD)

    contents = [
        state.load.snap.read(each.real).text for state, each in ((before, old or file), (after, new or file))
    ]
    follows_file = all(_is_sent(each) == bool(text) for each, text in zip((old, new), contents, strict=True))
    if follows_file and contents[0] != contents[1] and paths.is_markdown(file.real):
        shown = shown_text(file.real, contents[0]), shown_text(file.real, contents[1])
        base = base._replace(file_texts=shown if shown[0] != shown[1] else None)
    texts = {
        "listing": [each.listing if each else "" for each in (old, new)],
        "text": [each.text if each else "" for each in (old, new)],
    }
    if old and new and old.state is not new.state and len(sent) == 2:
        # The start and a later read trim a text differently.
        texts["text"] = [text.strip() for text in texts["text"]]
    elif old and new and old.text == new.text and old.later_text and new.later_text:
        texts["later text"] = [old.later_text, new.later_text]
    is_in_text = any(each.is_in_text for state in (before, after) for each in state.prompt.listed)
    for what, (old_text, new_text) in texts.items():
        if old_text != new_text:
            at_start = is_in_text if what == "listing" else is_start_only and what == "text"
            change = _with_texts(
                base._replace(what=what, is_start_only=at_start),
                shown_text(file.path, old_text),
                shown_text(file.path, new_text),
            )
            yield change if change.texts else change._replace(file_texts=None)


def _sentences(old: FileState | None, new: FileState | None, label: Callable[[str], str]) -> Iterator[str]:
    if old is None or new is None:
        file = old or new
        assert file is not None
        what = f"{file.kind} {code(file.name)}" if file.name else "file"
        yield f"new {what}: {_status(file)}" if new else f"{what} is gone; it was {_status(file)}"
        return
    if old.path != new.path:
        yield f"moved from {code(label(old.real))}"
    if old.name and new.name and old.name != new.name:
        yield f"renamed from {code(old.name)} to {code(new.name)}"
    if old.state is not new.state or _waits_for(old) != _waits_for(new):
        yield f"was {_status(old)}; now {_status(new)}"
    if _is_sent(old) and _is_sent(new) and (tools := (_tools(old), _tools(new)))[0] != tools[1]:
        yield "its tools were {}; now {}".format(*(f"`{each}`" if each else "the default" for each in tools))


def _status(file: FileState) -> str:
    trigger = file.source and (file.source.listed_on or file.source.trigger)
    reason = file.reason
    if isinstance(trigger, OnRead) and not all(glob in reason for glob in trigger.globs):
        reason += f"; its scope is `{', '.join(trigger.globs)}`"
    if file.state is State.NEVER:
        return f"never sent ({reason})"
    if file.state is State.LATER:
        return reason.removeprefix("it is ")
    return "listed" if file.state is State.LISTED else f"sent at the start ({plural(file.tokens, 'token')})"


def _waits_for(file: FileState) -> object:
    """What brings it in. The order of globs counts only where one takes files out."""
    if file.source is None or file.state is State.START:
        return None
    trigger = file.source.trigger
    reads = [
        (each.folder, each.globs if any(glob[:1] == "!" for glob in each.globs) else frozenset(each.globs))
        for each in (trigger, file.source.listed_on)
        if isinstance(each, OnRead)
    ]
    return reads, type(trigger) if isinstance(trigger, OnInvoke | InSubagent) else None


def _tools(file: FileState) -> str:
    """A subagent's, as its frontmatter gives them. Not every host puts them into the listing."""
    header = file.source and file.kind is SourceKind.SUBAGENT and _FRONTMATTER.match(file.source.content.text)
    found = _TOOL_KEYS.findall(header[0].removesuffix("---")) if header else []
    return "; ".join(" ".join([f"{key}:", *_WORD.findall(value)]) for key, value in sorted(found))
