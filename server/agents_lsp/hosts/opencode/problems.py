"""What is wrong in a settings file that parses, and all that keeps OpenCode from starting."""

import os
from collections.abc import Iterator

from agents_lsp.hosts.opencode import agents, instructions, settings
from agents_lsp.hosts.opencode.declarations import (
    AGENT,
    COMMAND,
    STOPS_START,
    declared,
    tables_of,
    wrong_types,
)
from agents_lsp.hosts.opencode.globs import NOT_MODELLED, WILDCARD, glob
from agents_lsp.hosts.opencode.settings import DOES_NOT_START, FORMAT, PLACEHOLDER, PROJECT_FOLDER
from agents_lsp.hosts.settings import Problem, SettingsFile, Syntax, read_settings
from agents_lsp.syntax import jsonc
from agents_lsp.syntax.display import closest, code
from agents_lsp.syntax.globs import expand_braces
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import UNSEEN, Kind
from agents_lsp.workspace.tree import tree

_TABLES = {"agent": AGENT, "mode": AGENT, "command": COMMAND}


@query
def startup_errors(snap: Snapshot, start: str) -> list[str]:
    causes: list[tuple[str, str | None]] = []
    for file in settings.layers(snap, start):
        causes.append((file.path, file.error or FORMAT.type_error(file)))
        causes += [(file.path, each.cause) for each in _fatal(snap, start, file)]
    for kind in (AGENT, COMMAND):
        fatal = (skip for skip in declared(snap, start, kind).skipped if skip.reason.endswith(STOPS_START))
        causes += [(skip.path, skip.reason.removesuffix(STOPS_START)) for skip in fatal]
    return [
        f"OpenCode {DOES_NOT_START} until {snap.label(path)} is mended: {cause}."
        for path, cause in causes
        if cause
    ]


def problems(snap: Snapshot, folder: str, path: str) -> Iterator[Problem]:
    file = read_settings(snap, path, Syntax.JSONC)
    for each in _fatal(snap, folder, file):
        yield each._replace(cause=f"OpenCode {DOES_NOT_START}: {each.cause}")
    for key in file.values if "instructions" not in file.values else ():
        if closest(key.lower(), ["instructions"]):
            cause = f"OpenCode does not read the key {code(key)}, so it has no effect"
            yield Problem(_span(snap, path, key), cause, "Use `instructions`")
    for entry in instructions.entries([file]):
        named = (settings.named_path(snap, folder, entry), *instructions.matches(snap, folder, entry))
        if any(map(snap.is_secret, named)):
            cause = f"{code(entry)} in `instructions` sends a credentials file to the model"
            yield Problem(_entry_span(snap, path, entry), cause, "Remove the entry, or narrow it")
        elif _is_dead(snap, folder, entry):
            yield _dead_entry(snap, folder, path, entry)


def _fatal(snap: Snapshot, start: str, file: SettingsFile) -> Iterator[Problem]:
    def at(*keys: str) -> Span:
        return _span(snap, file.path, *keys)

    yield from _missing_files(snap, file.path)
    if "permissions" in file.values:
        yield Problem(at("permissions"), "it refuses the key `permissions`", "Use `permission`")
    for table, kind in _TABLES.items():
        for name, fields in tables_of(file, table).items():
            for key, wanted in wrong_types(kind, fields):
                cause = f"{code(f'{table}.{name}.{key}')} must be {wanted.name}"
                yield Problem(at(table, name, key), cause, "Correct its value")
            if kind is COMMAND and "template" not in fields:
                yield Problem(at(table, name), f"the command {code(name)} has no `template`", "Add one")
            if kind is AGENT and "permissions" in fields:
                yield Problem(
                    at(table, name, "permissions"), "it refuses the key `permissions`", "Use `permission`"
                )
    main = file.get("default_agent")
    # An agent that is not declared may come from a plugin or the user's own files.
    if main == agents.main_agent(snap, start) and not agents.can_lead(
        main, declared(snap, start, AGENT).fields(main)
    ):
        cause = f"the default agent {code(main)} is a subagent, hidden or disabled"
        yield Problem(at("default_agent"), cause, "Name a primary agent")


def _missing_files(snap: Snapshot, holder: str) -> Iterator[Problem]:
    """Only whether a file exists is asked. One that is git-ignored is there for whoever has set it up."""
    lines = snap.lines(holder)
    for match in PLACEHOLDER.finditer(snap.read_settings(holder).text):
        if match[1] != "file" or "{env:" in match[2]:
            continue
        kind = snap.entry(settings.named_path(snap, paths.parent(holder), match[2])).kind
        if kind in (Kind.MISSING, Kind.FOLDER) and not lines.line(
            lines.line_of(match.start())
        ).lstrip().startswith("//"):
            remedy = "Correct the path, which starts at the folder of this file"
            cause = f"{code(match[2])}, which it has to fill in, is {kind.value}"
            yield Problem(Span(*match.span()), cause, remedy, is_absence=True)


def _is_dead(snap: Snapshot, folder: str, entry: str) -> bool:
    """Whether it matches nothing on any machine, from this folder or from a start below it."""
    if entry.startswith("~/") or paths.is_absolute(entry) or NOT_MODELLED.search(entry):
        return False
    if instructions.matches(snap, folder, entry) or (snap.is_sparse() and WILDCARD.search(entry)):
        return False
    for base in settings.project_folders(snap, folder):
        for each in expand_braces(entry):
            # A name that the glob could match shows whether such files would be out of sight.
            sample = paths.resolve(base, WILDCARD.sub("x", each))
            if snap.entry(sample).kind in UNSEEN or snap.is_ignored(sample):
                return False
    below = (each for each in tree(snap).folders if paths.is_within(each, folder) and each != folder)
    first = entry.removeprefix("./").partition("/")[0]
    return not any(
        first in snap.names(each) and f"{os.sep}." not in each[len(folder) :] and glob(snap, each, entry)
        for each in below
    )


def _dead_entry(snap: Snapshot, folder: str, path: str, entry: str) -> Problem:
    plain = entry.removeprefix("./").rstrip("/")
    guesses = (
        *(f"{PROJECT_FOLDER}/{plain}", f"{plain}/*.md", f"{plain}.md", f"{plain}c"),
        plain.replace("\\", "/"),
    )
    meant = next((each for each in guesses if glob(snap, folder, each)), None)
    return Problem(
        _entry_span(snap, path, entry),
        f"{code(entry)} in `instructions` matches no file, so OpenCode sends nothing for it",
        f"Use {code(meant)}"
        if meant
        else "Correct the path, which starts at the project's folder, or remove it",
        is_absence=True,
    )


def _span(snap: Snapshot, path: str, *keys: str) -> Span:
    root = _root(snap, path)
    member = jsonc.member_at(root, keys) if root else None
    return member.span if member else Span(0, 0)


def _entry_span(snap: Snapshot, path: str, entry: str) -> Span:
    root = _root(snap, path)
    items = node.items if root and (node := root.get("instructions")) else ()
    return next((item.span for item in items if item.value == entry), Span(0, 0))


@query
def _root(snap: Snapshot, path: str) -> jsonc.Node | None:
    return jsonc.parse(snap.read_settings(path).text).root
