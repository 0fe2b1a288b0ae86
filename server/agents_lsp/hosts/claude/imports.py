"""What each file holds for Claude Code, whatever the start: worked out once a snapshot."""

import os

from agents_lsp.hosts.claude.comments import text_as_sent
from agents_lsp.hosts.claude.file_types import refused_extension
from agents_lsp.hosts.claude.frontmatter import path_patterns
from agents_lsp.hosts.claude.parser import TRAILING, mentions
from agents_lsp.model.sources import Import, Skip, Why
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import UNSEEN, Kind

MOST_BYTES = 4 * 1024 * 1024


@query
def imports_of(snap: Snapshot, path: str) -> tuple[Import, ...]:
    return scan(snap, path, snap.read(path).text)


def scan(snap: Snapshot, holder: str, text: str) -> tuple[Import, ...]:
    """The refs in `text`, each as if it were the only one and the start were no limit."""
    base = paths.parent(snap.entry(holder).real)
    found = []
    for span, name in mentions(text):
        name = name.strip()
        in_home = name.startswith("~/")
        target = (
            paths.resolve(snap.inputs.home, name[2:].lstrip("/")) if in_home else paths.resolve(base, name)
        )
        skip = refusal(snap, target)
        if not skip and name.endswith(tuple(TRAILING)):
            skip = Skip(target, Why.REFUSED, f"it takes no path that ends in {code(name[-1])}")
        found.append(Import(holder, span, name, target, () if skip else (target,), skip))
    return tuple(found)


@query
def refusal(snap: Snapshot, path: str) -> Skip | None:
    """Why a file is not sent, from any start and by any ref."""
    kind = snap.entry(path).kind
    if kind is Kind.MISSING:
        return Skip(path, Why.MISSING, "it does not exist")
    if kind is Kind.FOLDER:
        return Skip(path, Why.REFUSED, "it does not import folders", "Refer to the files themselves")
    if kind in UNSEEN:
        return Skip(path, Why.UNSEEN, f"it is {kind.value}")
    if kind is not Kind.FILE:
        return Skip(path, Why.UNREADABLE, f"it is {kind.value}")
    if extension := refused_extension(os.path.basename(path)):
        remedy = "Rename the file to end in `.md`" if paths.is_markdown(path) else "Tell the model to read it"
        return Skip(path, Why.REFUSED, f"it skips {extension} files", remedy)
    content = snap.read(path)
    if content.size > MOST_BYTES:
        return Skip(path, Why.REFUSED, f"it skips files over {MOST_BYTES:,} bytes", "Split the file")
    if content.was_read and _is_blank(content.text):
        reason = "it strips comments and frontmatter, and the file has nothing else"
        return Skip(path, Why.REFUSED, reason if content.text.strip() else "the file is empty")
    return None


@query
def sent_text(snap: Snapshot, path: str) -> str:
    return text_as_sent(snap.read(path).text)


@compared_query
def deferral(snap: Snapshot, rule: str) -> str | None:
    patterns = path_patterns(snap.read(rule).text)
    if not patterns:
        return None
    return f"it loads on demand, once a file that matches {listed([*map(code, patterns)], 'or')} is read"


def _is_blank(text: str) -> bool:
    """Only a text that opens with frontmatter or a comment needs parsing."""
    opening = text.lstrip()[:4]
    return not opening or (opening.startswith(("---", "<!--")) and not text_as_sent(text))
