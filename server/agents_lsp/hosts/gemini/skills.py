"""Gemini CLI's skills: what it reads from a `SKILL.md`, and what it sends when one is activated."""

import os
import re
from collections import deque
from collections.abc import Iterator

from agents_lsp.hosts.base import NO_EXPANSION_HERE, Added
from agents_lsp.hosts.definitions import comment_flaws, with_text
from agents_lsp.hosts.gemini import frontmatter
from agents_lsp.model.sources import Cut, Flaw, Loss, OnInvoke, Skip, Source, Why
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.frontmatter import InvalidYaml, parse_js_yaml
from agents_lsp.syntax.lines import JS_SPACE
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

# 64 KiB, less the tags before the body and the notice of the cut.
_ROOM = 65_536 - 250
_MOST_LISTED_FILES = 200
_UNOPENED_FOLDERS = ("node_modules", ".git", "dist", "__pycache__")
_KEYS = ("name", "description")
_KEY_LINE = regex(r"([ \t]*)(?:([\w-]+)[ \t]*:)?(.*)", re.A)


def parse_skill(file: Source) -> Source | Skip:
    text, fault = file.content.text, file.content.fault
    if fault and not file.content.is_legible and text.lstrip("\0").startswith("\ufffd\ufffd"):
        reason = f"it is {fault.cause}, which Gemini CLI reads after a byte order mark and we do not"
        return Skip(file.path, Why.LIMIT, reason, fault.remedy, kind=file.kind)
    yaml = frontmatter.frontmatter_of(file)
    if isinstance(yaml, Skip):
        return yaml
    fields = parse_js_yaml(yaml)
    if not isinstance(fields, InvalidYaml) and all(isinstance(fields.get(key), str) for key in _KEYS):
        flaws = comment_flaws(yaml)
    else:
        fields, flaws = _read_by_lines(yaml)
    if missing := [code(key) for key in _KEYS if key not in fields]:
        return frontmatter.invalid(
            file, f"its frontmatter has no {listed(missing, 'or')}", f"Add {listed(missing)}"
        )
    name = re.sub(r'[:\\/<>*?"|]', "-", fields["name"])
    typed = "-".join(name.split())
    return file._replace(
        trigger=OnInvoke(name, typed if typed != name else None),
        listing=frontmatter.listing(
            "skill", name=name, description=fields["description"], location=file.path
        ),
        flaws=flaws,
        cut=_cut(text),
        unfollowed=NO_EXPANSION_HERE,
        prepare=frontmatter.body,
    )


def activate(snap: Snapshot, skill: Source) -> Added:
    """The body, and then the names of the files beside it, as far as there is room."""
    if skill.cut:
        return Added([skill], [f"Gemini CLI cuts off {snap.label(skill.path)} at about the place shown."])
    folder = paths.parent(skill.path)
    tree = "\n".join(_tree_lines(_listed_files(snap, folder), folder, ""))
    return Added([with_text(skill, f"{skill.text}\n\n{folder}{os.sep}\n{tree}")], room=_ROOM)


def _read_by_lines(yaml: str) -> tuple[dict[str, str], tuple[Flaw, ...]]:
    """What it does where YAML gives it no two strings: the last line with each key counts, at any depth."""
    values: dict[str, list[str]] = {}
    indents: dict[str, int] = {}
    flaws: dict[str, Flaw] = {}
    state = "elsewhere"
    for match in filter(None, map(_KEY_LINE.match, yaml.split("\n"))):
        indent, key, line = len(match[1]), (match[2] or "").lower(), match[0].strip(JS_SPACE)
        if key in _KEYS:
            if indent > indents.get(key, indent):
                reason = f"it reads this YAML line by line, and takes the nested {code(line)} for the {key}"
                flaws[key] = Flaw(Loss.KEYS if key == "name" else Loss.DESCRIPTION, reason, key)
            value, state = match[3].strip(JS_SPACE), key
            is_block = key == "description" and re.fullmatch(r"[>|][-+]?", value)
            values[key], indents[key] = [] if is_block else [value], indent
        elif state not in ("description", "gap") or (key and indent <= indents["description"]):
            state = "elsewhere"
        elif not line or line.startswith("#"):
            state = "gap"
        elif state == "description":
            values["description"].append(line)
        else:
            reason = f"it reads this YAML line by line, and ends the description before {code(line)}"
            flaws["description"], state = Flaw(Loss.DESCRIPTION, reason, "description"), "elsewhere"
    fields = {key: _unquoted(" ".join(filter(None, lines))) for key, lines in values.items()}
    return fields, tuple(flaws.values())


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value


def _cut(text: str) -> Cut | None:
    start = frontmatter.body_start(text)
    data = text[start:].rstrip(JS_SPACE).encode(errors="replace")
    if len(data) <= _ROOM:
        return None
    offset = start + len(data[:_ROOM].decode(errors="ignore"))
    remedy = "Move details into files beside it, which the model can read when it needs them"
    return Cut(offset, len(data) - _ROOM, "it sends at most 64 KiB of a skill", remedy)


def _listed_files(snap: Snapshot, top: str) -> dict[str, list[str]]:
    """The names shown for each folder. It goes breadth first, takes files first, and leaves out links."""
    shown: dict[str, list[str]] = {}
    pending, room = deque([top]), _MOST_LISTED_FILES
    while pending and room:
        folder = pending.popleft()
        kinds = snap.names(folder)
        names = sorted(
            (name for name, kind in kinds.items() if kind in (Kind.FILE, Kind.FOLDER)),
            key=lambda name: (kinds[name] is Kind.FOLDER, name.lower(), name.swapcase()),
        )
        taken = names[:room]
        room -= len(taken)
        shown[folder] = []
        for name in taken:
            if kinds[name] is Kind.FILE:
                shown[folder].append(name)
            elif name in _UNOPENED_FOLDERS:
                shown[folder].append(f"{name}{os.sep}...")
            else:
                shown[folder].append(name + os.sep)
                pending.append(paths.child(folder, name))
        shown[folder] += ["..."] * (taken != names)
    return shown


def _tree_lines(shown: dict[str, list[str]], folder: str, indent: str) -> Iterator[str]:
    names = shown.get(folder, [])
    for count, name in enumerate(names, 1):
        branch, below = ("└───", "    ") if count == len(names) else ("├───", "│   ")
        yield indent + branch + name
        yield from _tree_lines(shown, paths.child(folder, name.removesuffix(os.sep)), indent + below)
