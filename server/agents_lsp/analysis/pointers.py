"""How a file points to another without a ref: in words, or as a symlink that was checked out as text."""

import os
import re

from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Inert
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.refs import markdown_of
from agents_lsp.workspace.snapshot import Snapshot

_LONGEST_POINTER = 1000
_PARAGRAPH = regex(r"(?:^(?![#<]).*\S.*\n?)+", re.M)
_ABOUT_THE_FILE = regex(r"\bthis file\b|\binstructions\b|\bguidance\b|\bsource of truth\b", re.I)
_KEPT_APART = regex(r"(?:not|n't|never) (?:read|load|follow|use|import)\b|\bignore\b|\bin sync\b", re.I)
_COMMENT = regex(r"<!--.*?-->", re.S)


def mentions_of(snap: Snapshot, holder: str, target: str) -> list[Span]:
    """The paths in `holder` that lead to `target`, from its own folder or from one above."""
    text, name = snap.read(holder).text, os.path.basename(target)
    if name not in text:
        return []
    folders = [*paths.ancestors(paths.parent(holder), snap.root)]
    spellings = {prefix + paths.relative(target, folder) for folder in folders for prefix in ("", "./", "/")}
    found = []
    for spelling in spellings:
        whole = re.compile(rf"(?<![A-Za-z0-9./-]){re.escape(spelling)}(?![A-Za-z0-9/-]|\.[A-Za-z0-9])")
        found += [Span(*match.span()) for match in whole.finditer(text)]
    return sorted(found)


def link_as_text(snap: Snapshot, path: str) -> str | None:
    """The target, if the file is what git writes where it makes no links: a path, with no line end."""
    text = snap.read(path).text
    if not 0 < len(text) < _LONGEST_POINTER or "\n" in text or text[0] == "@":
        return None
    target = paths.resolve(paths.parent(path), text)
    is_path = snap.is_file(target) or (text.startswith("../") and " " not in text and paths.is_markdown(text))
    return target if is_path and target != path else None


def pointer_to(snap: Snapshot, holder: str, target: str) -> Span | None:
    """Where `holder` names `target`, if it has nothing else to say."""
    text = snap.read(holder).text
    if len(text) > _LONGEST_POINTER or not (found := mentions_of(snap, holder, target)):
        return None
    markdown = markdown_of(snap, holder)
    found = [span for span in found if markdown.inert_at(span.start) is not Inert.COMMENT]
    visible = _COMMENT.sub(lambda comment: " " * len(comment[0]), text)
    for paragraph in _PARAGRAPH.finditer(visible):
        names_it = any(paragraph.start() <= span.start < paragraph.end() for span in found)
        if _KEPT_APART.search(paragraph[0]) or not (names_it or _ABOUT_THE_FILE.search(paragraph[0])):
            return None
    # A title that is the target's name is what a copy of it starts with.
    return next((span for span in found if not text[: span.start].rstrip(" ").endswith("#")), None)
