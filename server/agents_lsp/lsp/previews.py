"""A file's size and text, as hover and completion show them."""

import os

from agents_lsp.analysis.cost import RefCost
from agents_lsp.lsp.markup import Markup
from agents_lsp.syntax.display import plural, size_of
from agents_lsp.syntax.refs import extension_of
from agents_lsp.workspace import paths
from agents_lsp.workspace.content import Content

_CHARACTERS_A_LINE = 100


def short_tokens(count: int) -> str:
    return f"~{plural(count, 'token')}"


def measure(cost: RefCost) -> str:
    contents = [source.content for source in cost.sources]
    unread = sum(not content.was_read for content in contents)
    if unread == len(contents):
        return "not read"
    words = f"{size_of(sum(content.size for content in contents))} · about {in_tokens(cost)}"
    return words + (f" ({plural(unread, 'file')} not read)" if unread else "")


def in_tokens(cost: RefCost) -> str:
    return plural(cost.tokens, "token") + (
        f", {cost.with_imports:,} with its imports" if cost.imported else ""
    )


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
