"""Refs in a skill or a command. Claude Code takes them as if the user had typed them, and not as imports."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache

from agents_lsp.hosts.claude.frontmatter import body_start
from agents_lsp.hosts.claude.permissions import read_denial
from agents_lsp.hosts.definitions import with_text
from agents_lsp.hosts.search import entry_source
from agents_lsp.model.sources import Import, Reason, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.refs import target_of
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

SHELL_SNIPPET = regex(r"```!\s*+((?:[^`]++|`(?!``))*+)```|(?<!\S)!`([^`]++)`")
_AT = r"@(?<![^\s\u3002\u3001\uff1f\uff01]@)"
_QUOTED = regex(_AT + r'"([^"]++)"')
# It ends with the last ASCII letter, digit or underscore. A variable is filled in before that is decided.
_BARE = regex(_AT + r'(?!")(?:(\S*(?:_DIR\}|[A-Za-z0-9_]))|\S*+)')
_LINES = regex(r"[^#]*+#L(\d{1,9})(?:-(\d{1,9}))?(?:#|$)")
_ARGUMENT = regex(r"\$(?!\{CLAUDE_)[\w{]")
_NOT_TEXT = regex(
    r"\.(?:bin|dat|db|sqlite3?|exe|dll|so|dylib|[oa]|class|jar|pyc|wasm|zip|tar|t?gz|bz2|xz|7z|rar"
    r"|docx?|xlsx?|pptx?|[ot]tf|woff2?|mp[34]|wav|mov)$",
    re.I,
)
_MEDIA = regex(r"\.(?:png|jpe?g|gif|webp|pdf|ipynb)$", re.I)
_MOST_BYTES = 256 * 1024
_MOST_CHARACTERS = 100_000
"""25,000 tokens, by the estimate that it falls back on."""
_FIRST_LINES = 2000
_MOST_NAMES = 1000
_NO_NESTING = Reason(Why.TOO_DEEP, "it follows no refs in a file that a skill or command refers to")


def scan(snap: Snapshot, holder: Source, text: str, offset: int = 0) -> list[Import]:
    """In the order of sending, which has the quoted ones first."""
    return [_import(snap, holder, span, written) for span, written in mentions(text, offset)]


def mentions(text: str, offset: int = 0) -> list[tuple[Span, str]]:
    if "@" not in text:
        return []
    text = _without_snippets(text)
    found = (*_QUOTED.finditer(text, offset), *_BARE.finditer(text, offset))
    return [(Span(*each.span()), each[1]) for each in found if each[1]]


def with_folders(holder: Source, text: str) -> str:
    """The two variables that name folders, filled in."""
    if holder.kind is SourceKind.SKILL:
        text = text.replace("${CLAUDE_SKILL_DIR}", paths.parent(holder.path).replace(os.sep, "/"))
    return text.replace("${CLAUDE_PROJECT_DIR}", holder.base.replace(os.sep, "/"))


def attached(snap: Snapshot, imports: list[Import]) -> Iterator[Source]:
    """What is sent for the refs. One file comes again for each new way to spell it."""
    for found in {each.spelling: each for each in imports if not each.skip}.values():
        file = entry_source(snap, SourceKind.REFERENCE, found.target)._replace(
            via=found, unfollowed=_NO_NESTING
        )
        if snap.is_folder(found.target):
            names = "\n".join([*snap.names(found.target)][:_MOST_NAMES])
            yield file._replace(content=Content(names, len(names)))
        elif is_media(found.target):
            yield with_text(file, "[agents-lsp: sent as an image or a document, which is not shown here]")
        else:
            yield with_text(file, _excerpt(file.content.text, found.spelling))


def is_media(path: str) -> bool:
    return _MEDIA.search(path) is not None


def why_not_taken(text: str, ref: Span) -> str:
    if ref.start < body_start(text):
        return "it strips the frontmatter, refs and all"
    if not re.compile(_AT).match(text, ref.start):
        return f"it takes an `@` only after white space, and this one follows {code(text[ref.start - 1])}"
    if _without_snippets(text)[ref.start] != "@":
        return "it takes no refs in a shell snippet"
    return "it takes no path without an ASCII letter or digit, unless it is in double quotes"


@lru_cache(maxsize=1)
def _without_snippets(text: str) -> str:
    """They give way to their output before refs are looked for. One file's refs are asked about in a row."""
    return SHELL_SNIPPET.sub(lambda snippet: " " * len(snippet[0]), text)


def _import(snap: Snapshot, holder: Source, span: Span, written: str) -> Import:
    name = written.partition("#")[0] or written
    target = target_of(snap, holder.base, with_folders(holder, name))
    skip: Skip | None
    if _ARGUMENT.search(name) and snap.entry(target).kind is Kind.MISSING:
        skip = Skip(target, Why.UNSEEN, "its path depends on the arguments")
    else:
        skip = _refusal(snap, target, written) or read_denial(snap, holder.base, target)
    is_explicit = name.startswith(("${CLAUDE_SKILL_DIR}", "${CLAUDE_PROJECT_DIR}")) and name.count("$") == 1
    files = () if skip else (target,)
    return Import(holder.path, span, written, target, files, skip, is_explicit=is_explicit)


def _refusal(snap: Snapshot, path: str, written: str) -> Skip | None:
    kind = snap.entry(path).kind
    if kind is not Kind.FILE:
        return None if kind is Kind.FOLDER else not_a_file(path, kind)
    if is_media(path):
        return None
    if extension := _NOT_TEXT.search(path):
        return Skip(path, Why.FILE_TYPE, f"it skips {extension[0]} files")
    content, remedy = snap.read(path), "Tell the model to read it, or split the file"
    if content.size > _MOST_BYTES:
        return Skip(path, Why.TOO_LARGE, f"it attaches no file over {_MOST_BYTES:,} bytes", remedy)
    if content.size > _MOST_CHARACTERS and len(_excerpt(content.text, written)) > _MOST_CHARACTERS:
        return Skip(path, Why.TOO_LARGE, "it attaches no file of over 25,000 tokens", remedy)
    return None


def _excerpt(text: str, written: str) -> str:
    if lines := _LINES.match(written):
        return "\n".join(text.split("\n")[max(0, int(lines[1]) - 1) : int(lines[2] or lines[1])])
    return text if len(text) <= _MOST_CHARACTERS else "\n".join(text.split("\n")[:_FIRST_LINES])
