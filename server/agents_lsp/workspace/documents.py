"""Markdown files, parsed once."""

from agents_lsp.syntax.markdown import Markdown, parse_markdown
from agents_lsp.syntax.refs import Token, find_tokens
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

# A text with none of these has no ref, link, fence or suppression, and need not be parsed.
_SIGNS = ("@", "](", "]:", "```", "~~~", "<!--")
_PLAIN = Markdown()


@query
def markdown_of(snap: Snapshot, path: str) -> Markdown:
    content = snap.read(path)
    if content.is_legible:
        for sign in _SIGNS:
            if sign in content.text:
                return parse_markdown(content.text)
    return _PLAIN


def tokens_of(snap: Snapshot, path: str) -> list[Token]:
    content = snap.read(path)
    if "@" not in content.text or not content.is_legible:
        return []
    return list(find_tokens(content.text, markdown_of(snap, path)))
