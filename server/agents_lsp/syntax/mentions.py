"""The paths and the scripts that a text names in backticks, in commands, and in an agent's own notation.

A mention only has the shape of a path. It takes a file, or git's memory of one, to show that it is one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Inert, Markdown
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.refs import LONGEST_NAME, extension_of
from agents_lsp.syntax.script_calls import RUNNERS, ScriptCall, script_calls
from agents_lsp.syntax.shell import Command, Word, commands_in

_FENCE = regex(r"(?:`{3,}|~{3,})[ \t]*([\w-]*)[^\r\n]*")
_SHELLS = ("sh", "bash", "zsh", "shell", "fish", "powershell", "pwsh")
_MAY_HOLD_COMMANDS = ("", "console", "shell-session", "terminal", "text", "txt")
_PROGRAMS = regex(
    rf"{'|'.join(RUNNERS)}|cd|cat|source|(?:ba|z)?sh|node|npx|bunx|tsx|deno|python3?|pytest|uv|go|cargo|ruby"
    r"|php|docker|\./.+"
)
# Their operands need not exist: they are made, removed, looked up in history or only printed.
_NOT_READING = regex(r"mkdir|touch|rm|rmdir|tee|echo|printf|git|gh|curl|wget|test|\[\[?|export|ssh|scp")
_LAST_IS_MADE = ("cp", "mv", "ln", "rsync", "install")
_OUTPUT_OPTION = regex(r"-o|-t|--(?:out|dest|target|exclude|ignore|save|report|tag|name)[\w-]*|clone")
_NOT_A_PATH = regex(r"""[\x00-\x1f<>|"`=;\\:]|^[~@$%]|\$\{|//|(?<!\[)\.\.\.|…|^\s|\s$""")
_FOLDER_VARIABLE = regex(r'"?\$\{?CLAUDE_(?:SKILL|PROJECT)_DIR\}?"?/')
"""Both stand for a folder around the file, where a name is looked for anyway."""
_PLACE_IN_FILE = regex(r"(?:::?[\w.:, ()\[\]-]+|#[\w\u0300-\u1fff\ufe0f-]+)\Z")
"""The range holds the marks with which many scripts write their vowels."""
_NOT_ONE_NAME = regex(r" [-&./]|^\./\S+\.\w+ ")
_OWN_NOTATION = regex(
    r"""!\{(?P<command>[^{}\r\n]+)\}  # Gemini CLI runs it
      | \]\(mdc:(?P<link>[^\s()]+)\)  # Cursor's editor writes its links so
      | \#file:(?P<file>[^\s()]*[\w/])  # and Copilot's
    """,
    re.X,
)
_FILE_NAME = regex(r"\.[A-Za-z][\w.-]*|[A-Z][a-z]+file|justfile|LICENSE|CODEOWNERS")


class PathMention(NamedTuple):
    span: Span
    """Of the name alone, without backticks, quotes or a line number."""
    name: str
    folder: str = ""
    """Where an earlier `cd` has led, as it is written."""
    is_literal: bool = False
    """A program takes it as it stands, so it is no short name from prose."""

    def spelling_of(self, relative: str) -> str:
        """Another path from the same folder, with this one's `/` or `./` before it and `/` after it."""
        has_dot = self.name.startswith("./") and not relative.startswith("../")
        lead = "/" if self.name.startswith("/") else "./" * has_dot
        return lead + relative + "/" * self.name.endswith("/")

    def can_hold(self, name: str) -> bool:
        """Not one that the shell would split or expand, nor a backtick, which would end the code span."""
        special = set('`\n\r\\"' + " ()[]{}*?$&;|<>'" * self.is_literal) - set(self.name)
        return special.isdisjoint(name)


class Mentions(NamedTuple):
    paths: tuple[PathMention, ...] = ()
    """In order. A code span with spaces may give both its whole text and the words in it."""
    scripts: tuple[ScriptCall, ...] = ()


def find_mentions(text: str, markdown: Markdown) -> Mentions:
    paths: list[PathMention] = []
    commands: list[Command] = []
    for span, kind in markdown.regions:
        if kind is Inert.CODE_SPAN:
            marked = text[span.start : span.end]
            inner = marked.strip("`").strip()
            whole = Word(inner, span.start + len(marked) - len(marked.lstrip("`").lstrip()))
            if " " not in inner or not (_NOT_ONE_NAME.search(inner) or _PROGRAMS.fullmatch(inner.split()[0])):
                paths += _path(whole)
            if " " in inner:
                commands += commands_in(text, whole.span)
        elif kind is Inert.CODE_BLOCK:
            commands += _block_commands(text, span)
    for found in (each for each in _OWN_NOTATION.finditer(text) if not markdown.inert_at(each.start())):
        if found["command"]:
            commands += commands_in(text, Span(*found.span("command")))
        else:
            group = "link" if found["link"] else "file"
            named = _path(Word(found[group], found.start(group)))
            paths += (each._replace(is_literal=group == "link") for each in named)
    paths += (path for command in commands for path in _paths_read(command))
    scripts = (call for command in commands for call in script_calls(command))
    return Mentions(tuple(sorted(paths, key=lambda each: each.span.start)), tuple(scripts))


def _block_commands(text: str, block: Span) -> list[Command]:
    fence = _FENCE.match(text, *block)
    language = fence[1].lower() if fence else ""
    if language not in _SHELLS and language not in _MAY_HOLD_COMMANDS:
        return []
    commands = commands_in(text, Span(fence.end() if fence else block.start, block.end))
    # Such a block may as well hold output, a tree or prose.
    return [each for each in commands if language in _SHELLS or _PROGRAMS.fullmatch(each.words[0].text)]


def _paths_read(command: Command) -> Iterator[PathMention]:
    program = command.words[0].text
    if _NOT_READING.fullmatch(program) or program[:1] in "│├└":
        return
    previous = ""
    for word in command.words[:-1] if program in _LAST_IS_MADE else command.words:
        option, operand = previous, word
        if word.text.startswith("-"):
            option, _, value = word.text.partition("=")
            operand = Word(value, word.start + len(option) + 1)
        if not _OUTPUT_OPTION.fullmatch(option):
            for found in _path(operand, is_folder=previous == "cd"):
                yield found._replace(folder=command.folder, is_literal=True)
        previous = word.text


def _path(word: Word, *, is_folder: bool = False) -> list[PathMention]:
    if len(word.text) > LONGEST_NAME:
        return []
    if variable := _FOLDER_VARIABLE.match(word.text):
        word = Word(word.text[variable.end() :], word.start + variable.end())
    name = _PLACE_IN_FILE.sub("", word.text)
    has_shape = is_folder or "/" in name or extension_of(name) or _FILE_NAME.fullmatch(name)
    if not has_shape or not name.strip("./") or _NOT_A_PATH.search(name):
        return []
    return [PathMention(Span(word.start, word.start + len(name)), name)]
