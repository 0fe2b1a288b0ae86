"""What a half-typed ref could become."""

import heapq
import os
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from agents_lsp.analysis.notation import locate, uses_braces, variables
from agents_lsp.analysis.spelling import name_for, spell
from agents_lsp.analysis.verdicts import InstructionFile
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.refs import LONGEST_NAME, opens_ref
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.refs import markdown_of
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind
from agents_lsp.workspace.tree import tree

_MOST_IN_FOLDER = 100
_MOST_ELSEWHERE = 25
_TYPED = regex(r'@(?:"([^"\r\n]*)|"([^"\r\n]*/)"|((?:\\ |[^\s"])*))\Z')
_TYPED_IN_BRACES = regex(r'@(?:\{([^{}\r\n]*)|\{([^{}\r\n]*/)\}|([^\s"{}]*))\Z')


class Draft(NamedTuple):
    span: Span
    """From the `@` to the end of the name, which may lie past the cursor."""
    typed: str
    """The name up to the cursor."""


class Suggestion(NamedTuple):
    name: str
    target: str
    text: str
    """Replaces the draft, `@` and all."""
    is_folder: bool


def draft_at(snap: Snapshot, file: InstructionFile, cursor: int) -> Draft | None:
    text, has_braces = file.content.text, uses_braces(file)
    match = (_TYPED_IN_BRACES if has_braces else _TYPED).search(text, max(0, cursor - LONGEST_NAME), cursor)
    if not match or not opens_ref(text, match.start()):
        return None
    if not has_braces and markdown_of(snap, file.path).inert_at(match.start()):
        return None
    end = max([cursor, *(ref.span.end for ref in file.refs if ref.span.start == match.start())])
    if match[1] is not None and end == cursor and text.startswith("}" if has_braces else '"', end):
        end += 1
    return Draft(Span(match.start(), end), (match[1] or match[2] or match[3] or "").replace("\\ ", " "))


def suggestions(snap: Snapshot, file: InstructionFile, draft: Draft) -> list[Suggestion]:
    """The folder being typed first, then matches from the whole repository. All load as spelled."""

    def offered(candidates: Iterator[tuple[str, str]], most: int) -> Iterator[Suggestion]:
        made = (_suggestion(snap, file, draft, *each) for each in islice(candidates, 4 * most))
        return islice(filter(None, made), most)

    found: dict[str, Suggestion] = {}
    for each in chain(
        offered(_in_folder(snap, file, draft.typed), _MOST_IN_FOLDER),
        offered(_in_repository(snap, file, draft.typed), _MOST_ELSEWHERE),
    ):
        found.setdefault(each.target, each)
    return list(found.values())


def _suggestion(
    snap: Snapshot, file: InstructionFile, draft: Draft, name: str, target: str
) -> Suggestion | None:
    if snap.is_folder(target):
        # A step on the way, so it need not load, nor be set apart.
        if uses_braces(file):
            return Suggestion(name, target, f"@{{{name}}}", True)
        text = spell(snap, file, draft.span, name, target) if " " in name else None
        return Suggestion(name, target, (text or (f'@"{name}"' if " " in name else f"@{name}")).strip(), True)
    if snap.entry(target).real == file.path or snap.read(target).fault:
        return None
    text = spell(snap, file, draft.span, name, target)
    return Suggestion(name, target, text, False) if text else None


def _in_folder(snap: Snapshot, file: InstructionFile, typed: str) -> Iterator[tuple[str, str]]:
    head, slash, tail = typed.rpartition("/")
    folder = locate(snap, file, file.base, head + slash)
    ranked = sorted((rank, name) for name in snap.names(folder) if (rank := _rank(tail.lower(), name)))
    for _, name in ranked:
        if name != ".git" and _is_offered(snap, target := paths.child(folder, name)):
            yield head + slash + name + "/" * snap.is_folder(target), target
    if not slash:
        yield from ((f"{name}/", top) for name, top in variables(file).items() if _rank(tail.lower(), name))
    if not typed.strip("./") and folder != snap.root and paths.is_within(folder, snap.root):
        yield f"{head}{slash}../", os.path.dirname(folder)


def _in_repository(snap: Snapshot, file: InstructionFile, typed: str) -> Iterator[tuple[str, str]]:
    if not typed or typed.endswith("/") or typed.startswith((".", "~", "/")):
        return
    wanted = typed.lower()
    in_order = re.compile("".join(f"[^{re.escape(char)}]*+{re.escape(char)}" for char in wanted), re.I)
    ranked = ((_rank(wanted, path), path) for path in filter(in_order.match, _all_files(snap.shared)))
    for _, path in heapq.nsmallest(4 * _MOST_ELSEWHERE, (each for each in ranked if each[0])):
        if _is_offered(snap, target := paths.resolve(snap.root, path)):
            yield name_for(snap, file, target), target


def _rank(wanted: str, path: str) -> tuple[int, bool, bool, int] | None:
    """Lower is better; None if the letters do not occur in order."""
    lowered = path.lower()
    name, letters = lowered.rpartition("/")[2], iter(lowered)
    if not all(char in letters for char in wanted):
        return None
    closeness = 0 if name.startswith(wanted) else 1 if wanted in name else 2 if wanted in lowered else 3
    return closeness, name.startswith("."), not paths.is_markdown(name), path.count("/")


def _is_offered(snap: Snapshot, path: str) -> bool:
    return not snap.is_secret(path) and snap.shared.entry(path).kind is not Kind.IGNORED


@query
def _all_files(snap: Snapshot) -> list[str]:
    files = []
    for folder in tree(snap).folders:
        prefix = "" if folder == snap.root else "/".join(paths.segments(folder, snap.root)) + "/"
        files += [prefix + name for name, kind in snap.names(folder).items() if kind is not Kind.FOLDER]
    return files
