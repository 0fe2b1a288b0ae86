"""Adding to JSONC text in the style that it already has, with its comments kept."""

import json

from agents_lsp.syntax.jsonc import Document, Node
from agents_lsp.syntax.lines import LineIndex, Span

Insertion = tuple[Span, str]


def string_literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def add_members(
    lines: LineIndex, document: Document, table: Node | None, members: list[str]
) -> list[Insertion]:
    """Insertions that put `members` at the end of an intact object, or into a file that has none."""
    text, newline = lines.text, lines.line_end
    if table is None:
        gap = newline if text and not text.endswith(("\n", "\r")) else ""
        return [
            _at(
                len(text),
                gap + "{" + ",".join(f"{newline}  {each}" for each in members) + f"{newline}}}{newline}",
            )
        ]
    closer = table.span.end - 1
    last_end = table.members[-1].value.span.end if table.members else table.span.start + 1
    comments = [span for span in document.comments if last_end <= span.start < closer]
    has_comma = any(
        text[at] == "," and not any(span.holds(at) for span in comments) for at in range(last_end, closer)
    )
    end = len(text[:closer].rstrip())
    if table.members:
        outer, inner = _indent(lines, closer), _indent(lines, table.members[-1].span.start)
    else:
        outer = _indent(lines, table.span.start)
        inner = outer + ("\t" if "\t" in outer else "  ")
    if lines.line_of(end) != lines.line_of(closer):
        lead, tail = newline + inner, ""
    elif table.members or comments:
        lead, tail = " ", ""
    elif table is document.root:
        lead, tail = newline + inner, newline + outer
    else:
        lead, tail = " ", " " * (end == closer)
    addition = ",".join(lead + each for each in members) + tail
    if has_comma or not table.members:
        return [_at(end, addition + "," * has_comma)]
    return [_at(end, "," + addition)] if end == last_end else [_at(last_end, ","), _at(end, addition)]


def _at(offset: int, text: str) -> Insertion:
    return Span(offset, offset), text


def _indent(lines: LineIndex, offset: int) -> str:
    line = lines.line(lines.line_of(offset))
    return line[: len(line) - len(line.lstrip())]
