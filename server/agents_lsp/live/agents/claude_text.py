"""Disarming what Claude Code would run from a skill, a command or a subagent.

A link can make a definition of any file, so every text is disarmed.
"""

import re

from agents_lsp.hosts.claude.definitions.mentions import SHELL_SNIPPET
from agents_lsp.hosts.claude.frontmatter import body_start
from agents_lsp.hosts.definitions import shell_output
from agents_lsp.live.copy import BREAK
from agents_lsp.syntax.patterns import regex

# `isolation` makes a git worktree, or starts the subagent on another machine.
_ACTIVE_KEYS = ("hooks", "mcpServers", "isolation")
_FRONTMATTER = regex(r"[\s\ufeff]*+---.*?(?:^---[^\S\n]*+$|\Z)", re.M | re.S)
_INVOKED = regex(r"[/\\](?:skill\.md\Z|commands[/\\])", re.I)
# Arguments are filled in first, so a placeholder beside a mark can complete a snippet.
_SNIPPET_MARK = regex(r"!(?=[`$])|`(?=[!$])")


def _in_any_spelling(word: str) -> str:
    """Between double quotes, YAML lets a letter be an escape and a line be continued."""
    letters = (rf"(?:{each}|\\(?:x|u00|U000000)(?i:{ord(each):x}))" for each in word)
    return r"(?:\\[\r\n]\s*+)*+".join(letters)


# An anchor or a `?` can make a key of a word anywhere. Only a name or a part of a path is spared.
_ACTIVE_WORD = regex(
    r"""(?P<name>^name:[ ]++["']?\w++["']?\r?$)"""
    rf"|(?<![\w/.&*-])(?:{'|'.join(map(_in_any_spelling, _ACTIVE_KEYS))})(?![\w/.-])",
    re.M,
)


def defused(path: str, text: str) -> str:
    """With no path, the text is the arguments of an invocation, which may be put anywhere in a body."""
    if not path:
        return re.sub("[!`]", rf"\g<0>{BREAK}", text)
    if _INVOKED.search(path):
        start = body_start(text.lstrip("\ufeff")) + text.startswith("\ufeff")
        text = text[:start] + SHELL_SNIPPET.sub(_placeholder, text[start:])
    return _SNIPPET_MARK.sub(rf"\g<0>{BREAK}", _without_active_keys(text))


def is_active(definition: str) -> bool:
    return SHELL_SNIPPET.search(definition) is not None or _without_active_keys(definition) != definition


def _without_active_keys(text: str) -> str:
    if not (header := _FRONTMATTER.match(text)):
        return text
    return _ACTIVE_WORD.sub(lambda word: word["name"] or BREAK + word[0], header[0]) + text[header.end() :]


def _placeholder(snippet: re.Match[str]) -> str:
    """That of the static render. An `@` in a command is no ref."""
    return shell_output((snippet[1] or snippet[2] or "").strip().replace("@", f"{BREAK}@"))
