"""The frontmatter that an author meant to write, whatever a parser makes of it, and small repairs to it."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from agents_lsp.syntax.frontmatter import CR_LINE_ENDS, USE_LF, InvalidYaml, has_cr_line_ends, parse_fields
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex

_LINE = regex(r"([^\r\n]*)(?:\r?\n|\r|\Z)")
_MARK = regex(r"\s*(?:-{2,}|[—–]-*)\s*")
_KEY = regex(r"""([ \t]*)["']?([A-Za-z][\w-]*)["']?[ \t]*:(?!//)""")
_BLOCK_SCALAR = regex(r"[|>][-+0-9]*[ \t]*(?:#.*)?\r?\n")
_NESTED = regex(r"[ \t]*(?:#.*)?\r?\n(?:\s*#.*\n)*\s*(?:-|[\w-]+:(?:\s|\Z))")
_ONE_LINE = regex(r"(?:- +(?:[\w-]+: +)?|[\w-]+: +)(\S.*)")
_MOST_LINES = 400
_MOST_LINES_ABOVE = 12
_LONGEST = 100_000
MOST_REPAIRS = 12
"""Each is tried with and without the others."""


class Field(NamedTuple):
    key: str
    line: Span
    """The line of the key, from its first column."""
    key_span: Span
    value: Span
    """From the colon to the end of the last line that belongs to it."""


class Block(NamedTuple):
    opening: Span | None
    closing: Span | None
    fields: tuple[Field, ...]
    newline: str

    def field(self, key: str) -> Field | None:
        return next((each for each in self.fields if each.key == key), None)


class Repair(NamedTuple):
    span: Span
    """The faulty text."""
    fault: str
    """What is wrong, in lower case and with no full stop."""
    title: str
    changes: tuple[tuple[Span, str], ...]
    safe: bool = True


DROP_BOM = Repair(
    Span(0, 0),
    "it starts with a byte order mark",
    "Save the file as UTF-8 without a byte order mark",
    ((Span(0, 0), ""),),
)


def find_block(text: str) -> Block | None:
    """Keys between two lines of dashes near the top. One of the two may be missing, if nothing is above."""
    lines = [Span(*found.span(1)) for found in _LINE.finditer(text, 0, _LONGEST)][:_MOST_LINES]
    rows = [text[slice(*line)] for line in lines]
    filled = [at for at, row in enumerate(rows) if row.strip()]
    marks = [at for at in filled if _MARK.fullmatch(rows[at])]
    if not marks:
        return None
    has_opening = not _KEY.match(rows[filled[0]]) or not _is_yaml_like(rows[: marks[0]])
    first = marks[0] + 1 if has_opening else filled[0]
    above = [rows[at] for at in filled if at < first - 1]
    if len(above) > _MOST_LINES_ABOVE or any(row.lstrip().startswith(("```", "~~~")) for row in above):
        return None
    keyed = next((at for at in filled if at >= first and not rows[at].lstrip().startswith("#")), None)
    if keyed is None or not _KEY.match(rows[keyed]):
        return None
    indent = len(rows[first - 1]) - len(rows[first - 1].lstrip()) if has_opening else 0
    end = next((at for at in marks if at > keyed and not rows[at][: indent + 2].isspace()), None)
    body = next((at for at in range(keyed + 1, len(rows)) if _starts_body(rows, at)), len(rows))
    # Dashes below a heading, or below prose and a blank line, are a rule in the body.
    is_closed = end is not None and (
        end <= body or (rows[end - 1].strip() and not any(row.startswith("#") for row in rows[body:end]))
    )
    if not is_closed:
        end = next((at for at in range(keyed, body) if not _is_yaml_like([rows[at]])), body)
    if above and not (is_closed and _is_yaml_like(rows[keyed:end]) and not rows[first - 1][:4].isspace()):
        return None
    return Block(
        lines[first - 1] if has_opening else None,
        lines[end] if is_closed and end else None,
        tuple(_fields(text, lines[keyed:end])),
        "\r\n" if "\r\n" in text[: lines[keyed].end + 2] else "\n",
    )


def _is_yaml_like(rows: list[str]) -> bool:
    return all(not row or row[0] in " \t-#]" or _KEY.match(row) for row in rows)


def _starts_body(rows: list[str], at: int) -> bool:
    """After a blank line, prose; or a heading, which differs from a comment in that no key follows it."""
    row = rows[at]
    if rows[at - 1].strip() or not row.strip() or _MARK.fullmatch(row):
        return False
    if row.startswith("#"):
        following = next((each for each in rows[at:] if not each.startswith("#")), "")
        return not (_KEY.match(following) or _MARK.fullmatch(following))
    return not _is_yaml_like([row])


def _fields(text: str, lines: list[Span]) -> Iterator[Field]:
    field, top = None, 0
    for line in lines:
        row, key = text[slice(*line)], _KEY.match(text, *line)
        top = len(key[1]) if key and field is None else top
        # A plain value of one line has nothing nested in it, so a key below is only indented too far.
        is_stray = key and field and key[2].islower() and _is_one_word(text[slice(*field.value)])
        is_stray = is_stray and field and field.key != "description"
        if key and (len(key[1]) <= top or is_stray):
            if field:
                yield field
            field = Field(key[2], line, Span(*key.span(2)), Span(key.end(), line.end))
        elif field and row.strip() and not row.startswith("#"):
            field = field._replace(value=Span(field.value.start, line.end))
    if field:
        yield field


def _is_one_word(value: str) -> bool:
    return re.fullmatch(r" *[\w.-]+ *", value) is not None


def quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def repaired(text: str, repairs: Iterable[Repair]) -> str:
    for span, new in reversed(changes_of(repairs)):
        text = text[: span.start] + new + text[span.end :]
    return text


def changes_of(repairs: Iterable[Repair]) -> list[tuple[Span, str]]:
    """In the order of the text, with those that touch joined into one."""
    joined: list[tuple[Span, str]] = []
    for span, new in sorted(
        (each for repair in repairs for each in repair.changes), key=lambda each: each[0]
    ):
        if joined and joined[-1][0].end >= span.start:
            joined[-1] = (Span(joined[-1][0].start, max(span.end, joined[-1][0].end)), joined[-1][1] + new)
        else:
            joined.append((span, new))
    return joined


def fewest(repairs: Sequence[Repair], suffice: Callable[[Sequence[Repair]], bool]) -> list[Repair]:
    """Leaves out each repair that the others can do without."""
    kept = list(repairs)
    for repair in reversed(repairs):
        if suffice(rest := [each for each in kept if each is not repair]):
            kept = rest
    return kept


def line_end_repair(text: str) -> Repair | None:
    """It rewrites all of the text, so it goes with no other repair."""
    if not has_cr_line_ends(text):
        return None
    change = (Span(0, len(text)), re.sub(r"\r\n?", "\n", text))
    return Repair(Span(0, text.index("\r")), CR_LINE_ENDS, USE_LF, (change,))


def fence_repairs(text: str, block: Block) -> Iterator[Repair]:
    """For the two lines of dashes, and what stands above the first."""
    opening, closing, fields, newline = block
    if opening is None:
        change = (Span(0, fields[0].line.start), "---" + newline)
        yield Repair(fields[0].line, "no `---` opens the frontmatter", "Add `---` above it", (change,))
    elif (above := text[: opening.start]).strip() and closing:
        start = len(above) - len(above.lstrip())
        changes = ((Span(0, opening.start), ""), (Span(closing.end, closing.end), newline + above.strip()))
        span = Span(start, start + len(above.strip().splitlines()[0]))
        yield Repair(span, "text stands above the `---`", "Move the text below the frontmatter", changes)
    elif above:
        change = (Span(0, opening.start), "")
        yield Repair(opening, "a blank line stands above the `---`", "Remove the blank line", (change,))
    for mark in (opening, closing):
        if mark and text[slice(*mark)] != "---":
            yield Repair(mark, "this line is not exactly `---`", "Write `---`", ((mark, "---"),))
    if closing is None:
        end = Span(fields[-1].value.end, fields[-1].value.end)
        fault, title = "no `---` closes the frontmatter", "Add `---` below the last key"
        yield Repair(opening or fields[0].line, fault, title, ((end, newline + "---"),))


def field_repairs(text: str, field: Field) -> Iterator[Repair]:
    """For a key whose lines are not valid YAML, or whose value is not the text that it looks like."""
    key, line, key_span, span = field
    if indent := re.match(r"[ \t]+", text[slice(*line)]):
        change = (Span(line.start, line.start + indent.end()), "")
        yield Repair(line, f"`{key}` is indented", "Remove the indent", (change,))
    value = text[slice(*span)]
    parsed = parse_fields("key:" + value)
    if value[:1].strip():
        if not isinstance(parse_fields("key: " + value), InvalidYaml):
            change = (Span(span.start, span.start), " ")
            yield Repair(line, f"no space follows `{key}:`", "Add a space after the colon", (change,))
            return
    elif _NESTED.match(value) and not (key == "description" and value.lstrip()[0].isupper()):
        if isinstance(parsed, InvalidYaml):
            yield from _nested_repairs(text, span)
        return
    elif not isinstance(parsed, InvalidYaml) and not (key == "description" and _is_misread(value, parsed)):
        return
    words = " ".join(map(str.strip, _BLOCK_SCALAR.sub("", value.strip(), count=1).splitlines()))
    # A list that lacks its bracket, or lines without an indent, may have been meant otherwise.
    is_plain = not re.search(r"\n\S", value) and words.count("[") == words.count("]")
    is_comment = re.search(r"\s#\s", words) and not isinstance(parsed, InvalidYaml)
    change = (span, " " + quoted(_unquoted(words)))
    fault = f"YAML does not read the value of `{key}` as plain text"
    yield Repair(
        Span(key_span.start, line.end), fault, "Quote the value", (change,), is_plain and not is_comment
    )


def _is_misread(value: str, parsed: dict[str, object]) -> bool:
    is_plain = value.strip()[:1] not in "\"'|>"
    return is_plain and (not isinstance(parsed.get("key"), str) or re.search(r"\s#", value) is not None)


def _unquoted(value: str) -> str:
    """Without quotes that were meant to enclose all of it."""
    mark = value[:1]
    if mark not in ('"', "'"):
        return value
    if value.endswith(mark) and not re.match(rf"{mark}[^{mark}]*\S{mark}[ ,]", value):
        return value[1:-1].replace('\\"', '"')
    return value if mark in value[1:] else value[1:]


def _nested_repairs(text: str, value: Span) -> Iterator[Repair]:
    for found in _LINE.finditer(text, *value):
        line, row = Span(*found.span(1)), found[1]
        indent = row[: len(row) - len(row.lstrip())]
        if "\t" in indent and row.strip() and line.start != value.start:
            change = (Span(line.start, line.start + len(indent)), indent.replace("\t", "  "))
            yield Repair(line, "a tab indents this line", "Indent with spaces", (change,))
        if (item := _ONE_LINE.fullmatch(row, len(indent))) and isinstance(parse_fields(item[0]), InvalidYaml):
            span = Span(line.start + item.start(1), line.end)
            change = (span, quoted(_unquoted(item[1].rstrip())))
            yield Repair(span, "YAML does not read this value as plain text", "Quote the value", (change,))
