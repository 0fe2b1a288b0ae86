"""What OpenCode sends when a command or a skill is invoked."""

import os
import re
from collections.abc import Iterator, Sequence

from agents_lsp.hosts.base import Added, Load
from agents_lsp.hosts.definitions import named, shell_caveat, shell_output, with_text
from agents_lsp.hosts.opencode import agents, instructions, settings
from agents_lsp.hosts.opencode.declarations import AGENT, COMMAND, Declaration, declared, winner
from agents_lsp.hosts.search import entry_source
from agents_lsp.model.sources import (
    Flaw,
    Found,
    Import,
    InSubagent,
    Loss,
    OnInvoke,
    Reason,
    Source,
    SourceKind,
    Why,
    not_a_file,
)
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import JS_SPACE, Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.secrets import is_settings
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

REF = regex(r"(?<![A-Za-z0-9_`])@((?:\.?[^\s`,.]++)(?:\.[^\s`,.]++)*+|\.(?:\.[^\s`,.]++)++)")
_SHELL = regex(r"!`([^`]+)`")
_ARGUMENT = regex(r""""[^"]*"|'[^']*'|[^\s"']+""")
_POSITION = regex(r"\$([0-9]{1,9})")
_NO_NESTING = Reason(Why.TOO_DEEP, "it follows no ref in a file that a command pulls in")
_MOST_LINES = 2000
_LONGEST_LINE = 2000
_MOST_BYTES = 50 * 1024


def find_commands(snap: Snapshot, start: str) -> Found:
    commands = declared(snap, start, COMMAND)
    sources, skipped = [], [*commands.skipped]
    for declarations in commands.by_name.values():
        last, hidden = winner(snap, COMMAND, declarations)
        sources.append(command_source(snap, start, last))
        skipped += hidden
    return Found(tuple(sources), tuple(skipped))


def command_source(snap: Snapshot, start: str, declaration: Declaration) -> Source:
    """The model is not told of a command. Its refs start at the repository's root."""
    name, _, file, header = declaration
    source = file._replace(
        trigger=OnInvoke(name), base=settings.project_folders(snap, start)[-1], unfollowed=None
    )
    if header and header.fault:
        reason = f"{header.fault}, so it reads none of the keys, and sends them as part of the prompt"
        source = source._replace(flaws=(Flaw(Loss.KEYS, reason),))
    if header:
        source = source._replace(prepare=header.body)
    elif is_settings(file.path):
        # A text in the settings has no offsets in its file.
        return source._replace(unfollowed=Reason(Why.UNSEEN, "its refs are not checked in a settings file"))
    return source._replace(
        imports=imports_in(snap, source, file.content.text, header.body_start if header else 0)
    )


def imports_in(snap: Snapshot, source: Source, text: str, offset: int = 0) -> dict[int, Import]:
    imports = {}
    for match in REF.finditer(text, offset):
        target = settings.named_path(snap, source.base, match[1])
        found, kind = Import(source.path, Span(*match.span()), match[1], target), snap.entry(target).kind
        is_read = kind in (Kind.FILE, Kind.FOLDER)
        imports[match.start()] = found._replace(
            files=(target,) * is_read, skip=None if is_read else not_a_file(target, kind)
        )
    return imports


def invoke(load: Load, available: Sequence[Source], name: str, arguments: str) -> Added | None:
    """A command hides a skill of its name. A skill that has arguments, or is not listed, has been typed."""
    snap = load.snap
    source = named(sorted(available, key=lambda each: each.kind is not COMMAND), name, OnInvoke)
    if source is None:
        return None
    if source.kind is SourceKind.SKILL and source.listing and not arguments:
        note = f"Its refs and shell snippets work only if the user types {code(f'/{name}')}."
        is_plain = not (REF.search(source.text) or _SHELL.search(source.text))
        tagged = f'<skill_content name="{name}">\n# Skill: {name}\n\n{source.text}\n</skill_content>'
        return Added([with_text(source, tagged)], notes=[] if is_plain else [note])
    filled = _filled(source.text, arguments)
    text = _SHELL.sub(lambda match: shell_output(match[1]), filled).strip(JS_SPACE)
    source = source._replace(base=settings.project_folders(snap, load.start)[-1])
    refs = {each.spelling: each for each in imports_in(snap, source, _SHELL.sub(" ", filled)).values()}
    pulled_in = [each for ref in refs.values() if ref.files for each in _attached(load, ref)]
    prompt, notes = _runner(load, available, name) if source.kind is COMMAND else ([], [])
    reasons = [shell_caveat(snap, source)] * bool(_SHELL.search(filled))
    return Added([*prompt, with_text(source, text), *pulled_in], reasons, notes)


def _runner(load: Load, available: Sequence[Source], name: str) -> tuple[list[Source], list[str]]:
    """The prompt of the agent that the command names, and a note on where the command runs."""
    fields = declared(load.snap, load.start, COMMAND).fields(name)
    main = agents.main_agent(load.snap, load.start)
    agent = str(fields.get("agent", main))
    mode = agents.mode_of(agent, declared(load.snap, load.start, AGENT).fields(agent))
    source = named(available, agent, InSubagent) if agent != main else None
    prompt = [source] if source and source.text else []
    if fields.get("subtask", mode == "subagent"):
        return prompt, [f"OpenCode runs {code(name)} in a session of its own, as the agent {code(agent)}."]
    return prompt, [f"OpenCode switches to the agent {code(agent)} for {code(name)}."] * (agent != main)


def _filled(template: str, arguments: str) -> str:
    """The highest `$N` takes all that is left. Without a placeholder, the arguments follow the text."""
    words = [word[1:-1] if word[0] in "\"'" else word for word in _ARGUMENT.findall(arguments)]
    last = max(map(int, _POSITION.findall(template)), default=None)

    def value(match: re.Match[str]) -> str:
        number = int(match[1])
        if number == last:
            return " ".join(words[number - 1 :])
        return "".join(words[number - 1 : number]) if number else "undefined"

    text = _POSITION.sub(value, template).replace("$ARGUMENTS", arguments)
    has_no_place = last is None and "$ARGUMENTS" not in template
    return f"{text}\n\n{arguments}" if has_no_place and arguments.strip() else text


def _attached(load: Load, ref: Import) -> Iterator[Source]:
    """A ref is a read, so it brings the instruction files of its folders along. A folder gives its names."""
    snap, path = load.snap, ref.target
    file = entry_source(snap, SourceKind.REFERENCE, path)._replace(via=ref, unfollowed=_NO_NESTING)
    if snap.is_folder(path):
        names = (name + "/" * snap.is_folder(paths.child(path, name)) for name in sorted(snap.names(path)))
        yield with_text(file._replace(content=Content()), "\n".join([*names][:_MOST_LINES]))
    elif file.content.is_legible or not file.content.was_read:
        yield with_text(file, "\n".join(_numbered(file.content.text)))
        yield from instructions.after_read(load, path, load.sources)
    else:
        yield with_text(file, f"[agents-lsp: {os.path.basename(path)} is not text]")


def _numbered(text: str) -> Iterator[str]:
    room = _MOST_BYTES + 1
    for number, line in enumerate(re.split("\r?\n", text.removesuffix("\n"), maxsplit=_MOST_LINES), 1):
        shown = line[:_LONGEST_LINE] + " [agents-lsp: cut]" * (len(line) > _LONGEST_LINE)
        room -= len(shown.encode(errors="replace")) + 1
        if room < 0 or number > _MOST_LINES:
            yield "[agents-lsp: cut]"
            return
        yield f"{number}: {shown}"
