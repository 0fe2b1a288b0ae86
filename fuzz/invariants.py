"""What holds for any text. The fuzzer and the property tests both run these."""

import json
import tomllib
from contextlib import suppress

from lsprotocol.types import Position

from agents_lsp.hosts.claude import parser as claude
from agents_lsp.hosts.claude.definitions import header, mentions
from agents_lsp.hosts.claude.frontmatter import path_patterns
from agents_lsp.hosts.claude.markup import text_as_sent
from agents_lsp.hosts.codex.frontmatter import read_header
from agents_lsp.hosts.copilot import imports as copilot
from agents_lsp.hosts.copilot import scopes as copilot_scopes
from agents_lsp.hosts.gemini import imports as gemini
from agents_lsp.hosts.gemini.skills import parse_skill
from agents_lsp.hosts.gemini.subagents import parse_subagent
from agents_lsp.hosts.opencode import skills as opencode_skills
from agents_lsp.hosts.pi import expansion as pi
from agents_lsp.hosts.pi import skills as pi_skills
from agents_lsp.hosts.pi.templates import filled
from agents_lsp.lsp.positions import BOM, Positions
from agents_lsp.model.sources import Skip, Source, SourceKind
from agents_lsp.syntax import jsonc
from agents_lsp.syntax import loose_frontmatter as loose
from agents_lsp.syntax.frontmatter import InvalidYaml
from agents_lsp.syntax.jsonc_edits import slot_at
from agents_lsp.syntax.lines import LineIndex, Span, code_point_offsets
from agents_lsp.syntax.markdown import local_path, parse_markdown
from agents_lsp.syntax.refs import find_tokens, names_with_spaces
from agents_lsp.syntax.toml_strings import strings_in
from agents_lsp.syntax.written_globs import items_in
from agents_lsp.workspace.content import decode

WIDTHS = {
    "utf-8": lambda point: 1 + (point > 0x7F) + (point > 0x7FF) + (point > 0xFFFF),
    "utf-16": lambda point: 1 + (point > 0xFFFF),
    "utf-32": lambda point: 1,
}


def check_refs(text):
    markdown = parse_markdown(text)
    assert_inside(text, *(each.span for each in (*markdown.regions, *markdown.links)))
    assert_inside(text, markdown.unclosed_fence or Span(0, 0))
    starts = [region.span.start for region in markdown.regions]
    assert starts == sorted(starts)
    assert all(link.destination.startswith(local_path(link.destination)) for link in markdown.links)
    for token in find_tokens(text, markdown):
        for name in (*token.names, *names_with_spaces(text, token)):
            assert name.text
            assert_refs(text, Span(token.start, name.end))
        for host in (pi, claude, gemini, copilot):
            assert host.why_not_taken(text, Span(token.start, token.names[0].end))
    assert_refs(text, *(span for span, _ in (*pi.mentions(text), *claude.mentions(text))), *gemini.scan(text))
    assert_refs(text, *copilot.scan(text))
    assert all(copilot_scopes.read_header(f"---\napplyTo: {text}\n---\n").globs)
    assert len(text_as_sent(text)) <= len(text)
    assert all(path_patterns(text))
    assert_refs(text, *(span for span, _ in mentions.mentions(text)))
    assert 0 <= header.parse_header(text).body_start <= len(text)


def check_jsonc(text):
    document = jsonc.parse(text)
    assert_inside(text, *document.comments, document.error.span if document.error else Span(0, 0))
    for node in document.root.walk() if document.root else ():
        assert_inside(text, node.span, *(member.span for member in node.members))
    for cursor in {len(text) // 2, len(text)}:
        if slot := slot_at(text, cursor):
            assert 0 <= slot.span.start <= cursor <= slot.span.end <= len(text)
    if document.error and "limit" in document.error.cause:
        return
    with suppress(ValueError, RecursionError):
        expected = _strict_json(text)
        assert document.error is None and plain(document.root) == expected
    if document.root and not document.error:
        assert _strict_json(_as_json(text)) == plain(document.root)


def check_positions(text):
    lines = LineIndex(text)
    assert len(lines) == 1 + text.replace("\r\n", "\n").replace("\r", "\n").count("\n")
    assert lines.line_end in ("\n", "\r", "\r\n")
    for encoding, width in WIDTHS.items():
        for bom in ("", BOM):
            positions = Positions(lines, encoding, shows_bom=bool(bom))
            for line in range(len(lines)):
                start, end = lines.span(line)
                column = width(ord(bom)) if bom and not line else 0
                for offset in range(start, end + 1):
                    assert positions.position(offset) == Position(line, column)
                    following = column + (width(ord(text[offset])) if offset < end else 9)
                    for inside in (column, following - 1):
                        assert positions.offset(Position(line, inside)) == offset
                    column = following
            assert positions.offset(Position(len(lines), 0)) == len(text)
    data = text.encode(errors="replace")
    expected = {len(text[:offset].encode(errors="replace")): offset for offset in range(len(text) + 1)}
    assert code_point_offsets(data, set(expected)) == expected


def check_gemini(text):
    content = decode(f"---\nname: a\ndescription: {text}\n---\n{text}".encode(errors="replace"))
    file = Source(SourceKind.SKILL, "SKILL.md", "SKILL.md", content, "")
    for parsed in (parse_skill(file), parse_subagent(file)):
        assert parsed.reason if isinstance(parsed, Skip) else parsed.listing and parsed.text in content.text
    for quotes in ('"', "'", '"""', "'''"):
        toml = f"prompt = {quotes}{text}{quotes}"
        try:
            expected = tomllib.loads(toml)["prompt"]
        except ValueError:
            continue
        prompt = next(strings_in(toml)).decoded()
        assert "\r" in text or prompt.text == expected
        assert all(toml[prompt.file_offset(at)] in (char, "\\") for at, char in enumerate(prompt.text))


def check_skills(text):
    header = read_header(f"description: {text}\n")
    assert header.cause if isinstance(header, InvalidYaml) else "\n" not in header.description
    content = decode(f"---\ndescription: {text}\n---\n{text}".encode(errors="replace"))
    for host in (pi_skills, opencode_skills):
        skill = host.parse_skill(Source(SourceKind.SKILL, "SKILL.md", "SKILL.md", content, ""))
        assert skill.reason if isinstance(skill, Skip) else len(skill.text) <= len(content.text)
    assert "$" in text or filled(text, text) == text
    assert len(filled("$@", text)) <= len(text)


def check_repairs(text):
    text = "---\nname:" + text
    if block := loose.find_block(text):
        repairs = [*loose.fence_repairs(text, block)]
        for field in block.fields:
            repairs += loose.field_repairs(text, field)
            assert_inside(text, field.line, field.value, *(item.span for item in items_in(text, field.value)))
        assert_inside(
            text, *(span for span, _ in loose.changes_of(repairs)), *(each.span for each in repairs)
        )


TARGETS = {
    "repairs": check_repairs,
    "skills": check_skills,
    "gemini": check_gemini,
    "refs": check_refs,
    "jsonc": check_jsonc,
    "positions": check_positions,
}
PIECES = {
    "repairs": [*"a \n\t\r:#'\"\\[]{},*|", ": ", "\n  - ", "\npaths: ", "\ndescription: ", "\n---\n"],
    "skills": [*"a1 \n\t\r:#'\"\\[]{}>|!&*@`$é", ": ", "\n  ", "\nname: ", "\nmetadata:", "${@:", "${1:-"],
    "gemini": [
        *"a \n\t\r:#'\"\\[]{}>|!&*é",
        "\n  ",
        "\nname: ",
        "\ntools: ",
        "\\n",
        "\\u0041",
        "\\\n",
        "${a}",
    ],
    "refs": [
        *"@@@ \n\r\t`~*_\\\"'()[]<>#./-|:!&;é😀\ud800\0",
        *(" @a.md", "a.md", "```", "<!--", "-->", "---\n", "](", "]: ", "\n- ", "\n> ", "\n1. ", "\n\n"),
        *("    ", "<a_b>", "</p>", "[^a]", "|-|\n", "paths: ", "\r\n"),
    ],
    "jsonc": [
        *'{}[]:,"\\ \n\r\t1-e.é\ud800',
        '"a"',
        '"a":',
        "true",
        "null",
        "/*",
        "*/",
        "//",
        "\n  ",
        "\\u00",
    ],
    "positions": [*"a\n\r\f\x85é€\u2028😀\ud800\udc00\ufeff", "\r\n"],
}
"""What each target's texts are best made of."""


def assert_inside(text, *spans):
    assert all(0 <= start <= end <= len(text) for start, end in spans)


def assert_refs(text, *spans):
    assert_inside(text, *spans)
    assert all(text[start:end].startswith("@") for start, end in spans)


def plain(node):
    if node.kind == "object":
        return {member.key: plain(member.value) for member in node.members}
    return [plain(item) for item in node.items] if node.kind == "list" else node.value


def _strict_json(text):
    """`int` refuses NaN and Infinity, which Python's `json` would take."""
    return json.loads(text, parse_int=float, parse_constant=int)


def _as_json(text):
    """Without comments and trailing commas."""
    tokens = [each[0] for each in jsonc.TOKEN.finditer(text) if each.lastgroup not in ("space", "comment")]
    pairs = zip(tokens, [*tokens[1:], ""], strict=True)
    return " ".join(token for token, following in pairs if token != "," or following not in ("]", "}"))
