"""Gemini CLI's commands: a TOML file's `prompt`, with `@{path}`, `!{command}` and `{{args}}` in it."""

import os
import re
import shlex
import tomllib
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.hosts.base import Added
from agents_lsp.hosts.definitions import shell_caveat, shell_output, with_text
from agents_lsp.hosts.gemini.command_refs import resolve, sources_for
from agents_lsp.hosts.gemini.frontmatter import invalid
from agents_lsp.model.prompt import refuse_if_too_large
from agents_lsp.model.sources import Import, OnInvoke, Skip, Source
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import JS_SPACE, LineIndex, Span, utf16_length
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.toml_strings import Decoded, strings_in
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

_ARGUMENTS = "{{args}}"
_BRACE = regex("[{}]")
_LONGEST_NAME = 50
# As in `stash@{0}` and `git log @{u}`. Gemini CLI finds no such file, and leaves the text as it is.
_GIT_REVISION = regex(r"(?:(?<=\w)@\{|@\{(?:-?\d+|u|upstream|push)\})")


class _Piece(NamedTuple):
    """A run of text, or a pair of braces with its sign."""

    start: int
    text: str
    inside: str | None = None


class _UnclosedError(Exception):
    def __init__(self, offset: int) -> None:
        self.offset = offset


def parse_command(snap: Snapshot, start: str, file: Source) -> Source | Skip:
    prompt = _prompt(file)
    if isinstance(prompt, Skip):
        return prompt
    try:
        # The text is cut at the refs first, so a snippet cannot hold one.
        for piece in _pieces(prompt.text, "@{"):
            if piece.inside is None:
                _pieces(piece.text, "!{", piece.start)
    except _UnclosedError as error:
        sign = code(prompt.text[error.offset : error.offset + 2])
        line = LineIndex(file.content.text).line_of(prompt.file_offset(error.offset)) + 1
        before = " before the next `@{` or the end" * (sign == "`!{`")
        reason = f"it fails on the {sign} on line {line}, whose braces are not closed{before}"
        return invalid(file, reason, "Balance the braces, and keep `@{` out of shell snippets")
    imports = {found.span.start: found for found in _imports(snap, start, file.path, prompt)}
    trigger = OnInvoke(_name(file.path))
    return file._replace(trigger=trigger, base=start, imports=imports, prepare=_without_arguments)


def imports_in_line(snap: Snapshot, command: Source, line: str) -> list[Import]:
    try:
        return [*_imports(snap, command.base, command.path, Decoded(line, [(0, 0)]))]
    except _UnclosedError:
        return []


def _imports(snap: Snapshot, start: str, holder: str, prompt: Decoded) -> Iterator[Import]:
    for offset, text, inside in _pieces(prompt.text, "@{"):
        if inside is not None:
            span = Span(prompt.file_offset(offset), prompt.file_offset(offset + len(text) - 1) + 1)
            found = resolve(snap, start, Import(holder, span, inside, paths.resolve(start, inside)))
            yield found._replace(
                is_explicit=bool(found.files) or not _GIT_REVISION.match(prompt.text, offset)
            )


def run(snap: Snapshot, command: Source, arguments: str) -> Added:
    """The command in pieces, with the files for each ref between them."""
    refuse_if_too_large(snap.read(path).size for each in command.imports.values() for path in each.files)
    prompt = _prompt_text(command)
    arguments = " ".join(arguments.split())
    sources = [*_with_files(snap, command, prompt)]
    caveats = [
        f"{snap.label(each.path)} is not text. Gemini CLI attaches it if it is a picture, sound or PDF."
        for each in sources
        if each.content.was_read and not each.content.is_legible
    ]
    if _ARGUMENTS in prompt or "!{" in prompt:
        # This reaches into the files as well.
        caveats += dict.fromkeys(shell_caveat(snap, each) for each in sources if "!{" in each.text)
        for index, source in enumerate(sources):
            try:
                sources[index] = with_text(source, _filled(source.text, arguments))
            except _UnclosedError:
                label = snap.label(source.path)
                return Added([], notes=[f"The command fails on a `!{{` in {label} that is not closed."])
    if arguments and _ARGUMENTS not in prompt:
        sources.append(with_text(command._replace(imports={}), f"\n\n/{command.name} {arguments}"))
    return Added(sources, caveats)


def _with_files(snap: Snapshot, command: Source, prompt: str) -> Iterator[Source]:
    imports = iter(command.imports.values())
    for piece in _pieces(prompt, "@{"):
        if piece.inside is None:
            # The first piece stands for the whole file.
            yield with_text(command._replace(imports={}) if piece.start else command, piece.text)
        else:
            yield from sources_for(snap, command, next(imports), piece.text)


def _prompt(file: Source) -> Decoded | Skip:
    content = file.content
    if content.fault and not content.is_legible:
        return invalid(file, f"it is {content.fault.cause}", content.fault.remedy)
    if content.bom:
        return invalid(file, "it starts with a byte order mark", "Save it as UTF-8 without one")
    try:
        values = tomllib.loads(content.text)
    except (ValueError, RecursionError) as error:
        remedy = "Mend the TOML; between `'''` and `'''`, backslashes and quotes need no escape"
        return invalid(file, f"it is not valid TOML: {error}", remedy)
    # Its parser follows TOML 0.5.
    strings = [*strings_in(content.text)]
    if any(_ends_in_quote(each.spelling) for each in strings):
        reason = "it takes no quote directly before the three that close a string"
        return invalid(file, reason, "Put the closing quotes on a line of their own")
    for key, value in values.items():
        if isinstance(value, list) and len({*map(type, value)}) > 1:
            return invalid(file, f"the list {code(key)} mixes types", "Give its items one type")
        if key in ("prompt", "description") and not isinstance(value, str):
            return invalid(file, f"its {code(key)} is not a string", "Put the value in quotes")
    found = next((each for each in strings if each.key == "prompt"), None)
    if "prompt" not in values or found is None:
        return invalid(file, "it has no `prompt`", 'Add `prompt = "…"` above any `[table]`')
    return found.decoded()


def _ends_in_quote(spelling: str) -> bool:
    """Whether a string in triple quotes has a fourth, with no backslash, at its end."""
    quote, before = spelling[0], spelling[3:-4]
    is_escaped = quote == '"' and (len(before) - len(before.rstrip("\\"))) % 2
    return spelling.startswith(quote * 3) and spelling[3:].endswith(quote * 4) and not is_escaped


def _prompt_text(command: Source) -> str:
    return next(each for each in strings_in(command.content.text) if each.key == "prompt").decoded().text


def _without_arguments(command: Source) -> str:
    pieces = _pieces(_prompt_text(command), "@{")
    return "".join(_filled(each.text, "") if each.inside is None else each.text for each in pieces)


def _name(path: str) -> str:
    below = path.removesuffix(".toml").rpartition(os.path.join(".gemini", "commands", ""))[2]
    names = []
    for segment in below.split(os.sep):
        name = re.sub(r"[^A-Za-z0-9_.-]", lambda match: "_" * utf16_length(match[0]), segment)
        names.append(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "...")
    return ":".join(names)


def _filled(text: str, arguments: str) -> str:
    quoted = shlex.quote(arguments) if arguments else ""
    return "".join(
        each.text.replace(_ARGUMENTS, arguments)
        if each.inside is None
        else each.inside and shell_output(each.inside.replace(_ARGUMENTS, quoted))
        for each in _pieces(text, "!{")
    )


def _pieces(text: str, sign: str, offset: int = 0) -> list[_Piece]:
    """Text and pairs of braces in turn. Braces nest, and nothing escapes them."""
    pieces, done = [], 0
    while (opening := text.find(sign, done)) >= 0:
        depth = 0
        for brace in _BRACE.finditer(text, opening):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                break
        else:
            raise _UnclosedError(offset + opening)
        whole = text[opening : brace.end()]
        pieces += [_Piece(done, text[done:opening]), _Piece(opening, whole, whole[2:-1].strip(JS_SPACE))]
        done = brace.end()
    return [*pieces, _Piece(done, text[done:])]
