"""The scope that the author of a rule meant, against the one that a host gives it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agents_lsp.analysis.scopes import files_in_scope, first_in_scope, is_dead, scope_of
from agents_lsp.analysis.verdicts import Reading
from agents_lsp.hosts.base import Host
from agents_lsp.model.sources import OnRead, SourceKind
from agents_lsp.syntax import written_globs
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.loose_frontmatter import (
    MOST_REPAIRS,
    Block,
    Field,
    Repair,
    fence_repairs,
    fewest,
    field_repairs,
    find_block,
    line_end_repair,
    quoted,
    repaired,
)
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.written_globs import Item
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

_SCOPE_KEY = regex(r"paths?|globs?|appl(?:y|ies)[-_]?to|file[-_]?(?:match)?[-_]?patterns?", re.I)
_ALWAYS = regex(r"""(?:always[-_]?apply|trigger|inclusion): *["']?(?:true|always)""", re.I)
"""How the agents whose keys these are mark a rule that holds whatever its globs say."""
_STRAY = regex(r"\r?\n([^-\s#\]\"'][^\r\n]*)")
_MOST_GLOBS = 100


class LostScope(NamedTuple):
    span: Span
    fault: str
    meant: tuple[str, ...]
    repairs: Sequence[Repair] = ()
    """Together they give the scope that was meant. Empty if none do."""


def lost_scope_of(snap: Snapshot, reading: Reading) -> LostScope | None:
    host, source, text = reading.host, reading.source, reading.source.content.text
    scope = scope_of(source)
    if not (scope or source.kind is SourceKind.RULE) or not (block := find_block(text)):
        return None
    key = host.scope_key_in(source)
    fields = sorted(block.fields, key=lambda field: field.key != key)
    strays = {
        each.key: [*_STRAY.finditer(text, *each.value)] for each in fields if _SCOPE_KEY.fullmatch(each.key)
    }
    fields = [
        each._replace(value=Span(each.value.start, strays[each.key][0].start()))
        if strays.get(each.key)
        else each
        for each in fields
    ]
    written = (
        (each, written_globs.items_in(text, each.value)) for each in fields if _SCOPE_KEY.fullmatch(each.key)
    )
    field, items = next((each for each in written if each[1]), (None, []))
    globs = [glob for item in items for glob in item.globs]
    if field is None or len(globs) > _MOST_GLOBS or not written_globs.looks_like_globs(globs):
        return None
    is_for_all = written_globs.is_everything(globs) or any(_ALWAYS.match(text, *each.line) for each in fields)
    if is_for_all and not scope:
        return None
    if all(glob.startswith("!") for glob in globs):
        return LostScope(field.line, "it has only exclusions", ())
    folder = scope.folder if scope else reading.load.start
    mends = [_mended(snap, host, folder, item) for item in items]
    meant = OnRead(folder, tuple(glob for each, _ in mends for glob in each))
    if scope and not _misses_files(snap, host, scope, meant):
        return None

    def suffice(repairs: Sequence[Repair]) -> bool:
        return set(host.scope_of(repaired(text, repairs))) == set(meant.globs)

    others = [
        *fence_repairs(text, block),
        *_key_repairs(text, key, block, field, source.path != source.real),
    ]
    others += [repair for each in fields if each is not field for repair in field_repairs(text, each)]
    for span in (Span(*stray.span(1)) for stray in strays[field.key]):
        change = (Span(span.start, span.start), "# ")
        others.append(Repair(span, "stray text stands among the keys", "Make it a comment", (change,), False))
    in_place = [repair for _, repair in mends]
    as_list = "".join(f"{block.newline}  - {quoted(glob)}" for glob in meant.globs)
    rewrite = Repair(
        field.line,
        "YAML does not read the value as a list of globs",
        "Write one quoted glob a line",
        ((field.value, as_list),),
        all(each.safe for each in in_place),
    )
    attempts = [[*others[:MOST_REPAIRS], *in_place], [*others[:MOST_REPAIRS], rewrite]]
    if line_ends := line_end_repair(text):
        attempts.append([line_ends])
    for repairs in attempts:
        if suffice(repairs):
            needed = sorted(fewest(repairs, suffice))
            if not needed:
                return None
            # A rule that wrongly loads always does less harm than one that never does.
            if not scope and is_dead(snap, host, meant):
                needed = [each._replace(safe=False) for each in needed]
            return LostScope(
                needed[0].span,
                listed([*dict.fromkeys(each.fault for each in needed)], most=3),
                meant.globs,
                needed,
            )
    return (
        None
        if scope
        else LostScope(field.line, "its frontmatter gives no scope as it is written", meant.globs)
    )


def _misses_files(snap: Snapshot, host: Host, scope: OnRead, meant: OnRead) -> bool:
    if set(scope.globs) == set(meant.globs):
        return False
    matcher = host.scope_matcher(scope.globs)
    files = files_in_scope(snap, host, meant)
    return any(not matcher.covers(paths.segments(path, scope.folder)) for path in files)


def _mended(snap: Snapshot, host: Host, folder: str, item: Item) -> tuple[list[str], Repair]:
    """A glob is read otherwise only if it matches nothing as it stands, and then does."""

    def matches(*globs: str) -> bool:
        return first_in_scope(snap, host, OnRead(folder, globs)) is not None

    globs: list[str] = []
    fault, title, safe = "YAML does not read an unquoted glob as text", "Quote the glob", True
    for glob in item.globs:
        readings = [*written_globs.other_readings(glob, snap.label(folder))]
        better = next((each for each in readings if matches(*each.globs)), None)
        if better and not matches(glob):
            globs += better.globs
            fault, title = f"{code(glob)} {better.fault}", f"Write {code(', '.join(better.globs))}"
            safe = safe and better.certain
        else:
            globs.append(glob)
    return globs, Repair(item.span, fault, title, ((item.span, quoted(", ".join(globs))),), safe)


def _key_repairs(text: str, key: str, block: Block, field: Field, is_linked: bool) -> Iterator[Repair]:
    if field.key != key:
        # Another agent may read the old key in a file that is shared by a link.
        kept = text[field.key_span.start : field.value.end] + block.newline if is_linked else ""
        title = f"Add `{key}:` with the same globs" if is_linked else f"Write `{key}:`"
        fault = f"it reads `{key}:` and not {code(field.key + ':')}"
        yield Repair(field.key_span, fault, title, ((field.key_span, kept + key),))
    if text[field.value.start : field.value.start + 1].strip():
        change = (Span(field.value.start, field.value.start), " ")
        yield Repair(field.line, "no space follows the colon", "Add a space after the colon", (change,))
