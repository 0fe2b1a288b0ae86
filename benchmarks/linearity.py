"""Time each parser on awkward texts of one size and of eight times that size, and print the ratios.

usage: linearity.py [SIZE]

Linear time gives about 8 and quadratic time 64. Exits with 1 if a ratio is above the limit.
"""

import gc
import os
import sys
import time

from agents_lsp.hosts.claude import parser as claude
from agents_lsp.hosts.claude.definitions import header, mentions
from agents_lsp.hosts.claude.markup import text_as_sent
from agents_lsp.hosts.codex.frontmatter import FRONTMATTER, read_header
from agents_lsp.hosts.copilot import imports as copilot
from agents_lsp.hosts.copilot import scopes as copilot_scopes
from agents_lsp.hosts.gemini import imports as gemini
from agents_lsp.hosts.gemini.commands import parse_command
from agents_lsp.hosts.gemini.skills import parse_skill
from agents_lsp.hosts.gemini.subagents import parse_subagent
from agents_lsp.hosts.opencode import commands as opencode_commands
from agents_lsp.hosts.opencode import skills as opencode_skills
from agents_lsp.hosts.pi import expansion as pi
from agents_lsp.hosts.pi import skills as pi_skills
from agents_lsp.hosts.pi.templates import filled
from agents_lsp.lsp.positions import Positions
from agents_lsp.model.sources import Source, SourceKind
from agents_lsp.syntax import jsonc
from agents_lsp.syntax import loose_frontmatter as loose
from agents_lsp.syntax.lines import LineIndex, Span
from agents_lsp.syntax.markdown import local_path, parse_markdown
from agents_lsp.syntax.refs import find_tokens, names_with_spaces
from agents_lsp.syntax.written_globs import items_in
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.snapshot import Inputs, Snapshot

GROWTH = 8
LIMIT = 20
TOO_SHORT_TO_TELL = 0.01
"""In seconds, for the larger text."""

# A family is a unit that is repeated, or a start, such a unit and an end.
MARKDOWN = [
    *"[(<`\"'*_@\\>\n\r ",
    *("[]", "[a](", "![", "[a](b) ", "[a]: b\n", "[^a]", "` ", "`` ` ", "```\n", "*a ", "*a_ ", "**a*"),
    *("<a ", "<a>", "<!--", "<!-- a -->", "<!-- a -->\n", "- ", "- a\n", "> ", "|a", "|-|\n", "&a"),
    *("@a.md ", "@a.md\n", "é@é ", " @é.md", ' @"a', "(@", "@a/* ", "@a\\ ", "- @a.md\n", "`@a` ", "(@a.md)"),
    ("---\n", "\n", ""),
    ("---\n", " ", ""),
    ("---\n", "a\n", ""),
    ("[a](b", ":1", "x)"),
    ("- a\n", "<b>\n", ""),
    ("", "> ", "a\n<b>"),
    ("<!-- a -->", " @a", ""),
]
SKILL = [
    *MARKDOWN,
    *("```!", " !`", "\u3002@", "# a\n"),
    *(("---\n", unit, "\n---\n") for unit in ("a: b: c\n", "a: [\n", "a: b #\r\n")),
    *(("---\ndescription: a: ", unit, "x\r\n---\n") for unit in (" ", " #", "]", "-")),
]
JSONC = [
    *'[{"/\\,:\n',
    *("[]", "/*", "/**/", "//\n", '"\\', '{"a":', "[\n ", '"\n'),
    ("[", "1,", "]"),
    ("[", "[],", "]"),
    ("[", '"é",', ""),
    ("{", '"a":1,', "}"),
    ("[", "1", "]"),
]
GEMINI = [
    *(
        ("---\nname: a\ndescription: a", unit, "\n---\nb")
        for unit in (" ", "\n", "\n a", " #", ": ", "\na: [", "\na: ['", '\na: "', "\n---a")
    ),
    *(('prompt = """', unit, '"""') for unit in ("\\n", "\\\n ", "@{", "@{a}\\t", "!{a}", '""a', "\n", " ")),
    ("", " ", 'prompt = "a"'),
    ("", "\n", "a"),
]
POSITIONS = ["a", "é", "😀", "a\n", "😀\r\n", "\r"]


def refs(text):
    markdown = parse_markdown(text)
    for token in find_tokens(text, markdown):
        list(names_with_spaces(text, token))
    for link in markdown.links:
        local_path(link.destination)


def scanner(host, scan):
    """A host is asked why it passed over a ref once for each of them."""

    def run(text):
        list(scan(text))
        for at in range(0, len(text), 64):
            if (found := text.find("@", at, at + 64)) >= 0:
                host.why_not_taken(text, Span(found, found + 2))

    return run


def positions(text):
    """As for a finding every 64 characters."""
    for encoding in ("utf-8", "utf-16", "utf-32"):
        converter = Positions(LineIndex(text), encoding)
        places = [converter.position(offset) for offset in range(0, len(text), 64)]
        converter.offset(places[-1])


def gemini_definitions(text):
    folder = os.path.dirname(os.path.realpath(__file__))
    file = Source(SourceKind.SKILL, "a", "a", Content(text), folder)
    parse_skill(file)
    parse_subagent(file)
    parse_command(Snapshot(folder, Inputs({}, folder)), folder, file)


def codex_and_pi_definitions(text):
    read_header(FRONTMATTER.split(text)[0])
    pi_skills.parse_skill(Source(SourceKind.SKILL, "a", "a", Content(text), ""))
    filled(text, "a b")


def opencode_definitions(text):
    folder = os.path.dirname(os.path.realpath(__file__))
    file = Source(SourceKind.SKILL, "a", "a", Content(text), folder)
    opencode_skills.parse_skill(file)
    opencode_commands.imports_in(Snapshot(folder, Inputs({}, folder)), file, text)


def repairs(text):
    text = "---\npaths: " + text
    for field in block.fields if (block := loose.find_block(text)) else ():
        list(loose.field_repairs(text, field))
        items_in(text, field.value)


PARSERS = {
    "loose frontmatter": (repairs, ["{", "{a,b}", '"', " ", "\n", "\n  - *", "\nk: a: b", "\n#", "[", " #"]),
    "refs": (refs, MARKDOWN),
    "Pi": (scanner(pi, pi.mentions), MARKDOWN),
    "Claude": (scanner(claude, lambda text: [claude.mentions(text), text_as_sent(text)]), MARKDOWN),
    "Claude's skills": (
        scanner(mentions, lambda text: [mentions.mentions(text), header.parse_header(text)]),
        SKILL,
    ),
    "Gemini": (scanner(gemini, gemini.scan), MARKDOWN),
    "Gemini's definitions": (gemini_definitions, GEMINI),
    "Codex's and Pi's definitions": (codex_and_pi_definitions, [*SKILL, *GEMINI, "$1", "${1:-", "${@:1"]),
    "OpenCode's definitions": (opencode_definitions, [*SKILL, *GEMINI, "@a", "@.", "a: b: c\n"]),
    "Copilot": (scanner(copilot, copilot.scan), MARKDOWN),
    "Copilot's scopes": (copilot_scopes.read_header, [*SKILL, *GEMINI]),
    "JSONC": (jsonc.parse, JSONC),
    "positions": (positions, POSITIONS),
}


def seconds(parse, family, size, rounds):
    start, unit, end = ("", family, " @a.md") if isinstance(family, str) else family
    times = []
    for round in range(rounds):
        # No two texts are equal, so that no cache answers.
        text = start + unit * (size // len(unit) + round) + end
        gc.collect()
        before = time.process_time()
        parse(text)
        times.append(time.process_time() - before)
    return min(times)


def ratio(parse, family, size):
    """A bad ratio is measured again with more care, as a busy machine can cause one."""
    for rounds in (1, 3):
        large = seconds(parse, family, size * GROWTH, rounds)
        if large < TOO_SHORT_TO_TELL:
            return None
        found = large / max(seconds(parse, family, size, rounds), 1e-6)
        if found <= LIMIT:
            break
    return found


def main(size=8192):
    gc.freeze()
    is_linear = True
    for name, (parse, families) in PARSERS.items():
        ratios = {family: found for family in families if (found := ratio(parse, family, int(size)))}
        worst = max(ratios.values(), default=0)
        print(
            f"{name:10} {len(families)} families, {len(ratios)} slow enough to time, worst ratio {worst:.1f}"
        )
        for family, found in ratios.items():
            if found > LIMIT:
                is_linear = False
                print(f"  {found:5.1f} {family!r}", flush=True)
    return 0 if is_linear else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
