"""A file's size and text, as hover and completion show them."""

import os
from collections.abc import Sequence

from agents_lsp.lsp.markup import Markup
from agents_lsp.syntax.display import plural, size_of
from agents_lsp.syntax.refs import extension_of
from agents_lsp.syntax.tokens import estimate_tokens
from agents_lsp.workspace import paths
from agents_lsp.workspace.content import Content

_CHARACTERS_A_LINE = 100


def tokens_in(contents: Sequence[Content]) -> int:
    return sum(estimate_tokens(content.verbatim) for content in contents)


def short_tokens(count: int) -> str:
    return f"~{plural(count, 'token')}"


def measure(contents: Sequence[Content]) -> str:
    unread = sum(not content.was_read for content in contents)
    if unread == len(contents):
        return "not read"
    size, tokens = size_of(sum(content.size for content in contents)), plural(tokens_in(contents), "token")
    return f"{size} · about {tokens}" + (f" ({plural(unread, 'file')} not read)" if unread else "")


def show_text(page: Markup, path: str, content: Content, most_lines: int) -> None:
    if content.fault:
        page.paragraph(f"The file is {content.fault.cause}.")
    if not content.is_legible:
        return
    text = content.text.rstrip("\r\n")
    if not text:
        page.paragraph("The file is empty.")
        return
    shown = "\n".join(text[: most_lines * _CHARACTERS_A_LINE].split("\n")[:most_lines]).removesuffix("\r")
    page.verbatim(shown, "markdown" if paths.is_markdown(path) else extension_of(os.path.basename(path)))
    if rest := text[len(shown) :]:
        lines = rest.count("\n")
        amount = plural(lines, "more line") if lines else plural(len(rest), "more character")
        page.paragraph(f"… and {amount} ({size_of(len(rest.encode(errors='replace')))}) not shown.")
