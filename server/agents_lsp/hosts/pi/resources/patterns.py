"""Pi's filters for resources: plain globs keep, `!glob` drops, `+path` restores and `-path` removes."""

import os
from collections.abc import Iterable, Sequence

from agents_lsp.syntax.globs import expand_braces, matches_name, matches_path
from agents_lsp.syntax.lines import utf16_key
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

SKILL_FILE = "SKILL.md"


def is_override(entry: str) -> bool:
    return entry.startswith(("!", "+", "-"))


def is_glob(entry: str) -> bool:
    return "*" in entry or "?" in entry


def with_home(snap: Snapshot, pattern: str) -> str:
    """In the settings, a pattern may start at `~`."""
    sign = pattern[0] if is_override(pattern) else ""
    first, slash, rest = pattern.removeprefix(sign).replace(os.sep, "/").partition("/")
    return sign + snap.inputs.home + slash + rest if first == "~" else pattern


def passes(path: str, patterns: Sequence[str], base: str) -> bool:
    """The kinds of pattern have fixed ranks, whatever their order in the list."""
    signs = {pattern[0] if is_override(pattern) else "" for pattern in patterns if fits(path, pattern, base)}
    if "-" in signs or "+" in signs:
        return "-" not in signs
    return "!" not in signs and ("" in signs or all(map(is_override, patterns)))


def fits(path: str, pattern: str, base: str) -> bool:
    """Whether a pattern, of either sign, speaks of the path. A skill also goes by its folder."""
    targets = [path, os.path.dirname(path)] if os.path.basename(path) == SKILL_FILE else [path]
    spellings = [name for each in targets for name in (paths.relative(each, base), each.replace(os.sep, "/"))]
    body = (pattern[1:] if is_override(pattern) else pattern).replace(os.sep, "/")
    if pattern.startswith(("+", "-")):
        return body.removeprefix("./") in spellings
    spellings += map(os.path.basename, targets)
    return any(
        _matches(glob.split("/"), name.split("/")) for glob in expand_braces(body) for name in spellings
    )


def expand_glob(snap: Snapshot, pattern: str, base: str) -> list[str]:
    """The sorted files and folders that fit, without any that a dot hides."""
    found: set[str] = set()
    for glob in expand_braces(pattern):
        reached = {base}
        for part in glob.split("/"):
            reached = {path for folder in reached for path in _step(snap, folder, part)}
        found |= reached
    return sorted((path for path in found if not _is_hidden(paths.relative(path, base))), key=utf16_key)


def _matches(glob: list[str], path: list[str]) -> bool:
    """No wildcard takes a leading dot."""
    dotted = [part for part in glob if part.startswith(".")]
    return matches_path(glob, path) and all(
        any(matches_name(part, name) for part in dotted) for name in path if name.startswith(".")
    )


def _step(snap: Snapshot, folder: str, part: str) -> Iterable[str]:
    if part in ("", ".", ".."):
        return [paths.resolve(folder, part)]
    if part != "**":
        found = (paths.child(folder, name) for name in snap.names(folder) if matches_name(part, name))
        return [path for path in found if snap.entry(path).kind is not Kind.IGNORED]
    below = [folder]
    for each in below:
        if each == folder or snap.names(os.path.dirname(each)).get(os.path.basename(each)) is Kind.FOLDER:
            below += [path for path in _step(snap, each, "*") if not _is_hidden(os.path.basename(path))]
    return below


def _is_hidden(relative: str) -> bool:
    return any(name.startswith(".") and name not in (".", "..") for name in relative.split("/"))
