"""The `project_map_init` tool: generate each folder's pair of map files (index and map)."""

import hashlib
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.hosts.pi.bundles import PAIR_NAMES, pair_in
from agents_lsp.syntax.display import listed, plural, printable
from agents_lsp.syntax.markdown import parse_markdown
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Disk, Kind
from agents_lsp.workspace.writing import write_atomically

MOST_FOLDERS = 300
MOST_ENTRIES = 100
"""The most files, and the most subfolders, that are listed for one folder."""
_DIGEST_LINE = re.compile(r"<!-- project_map_init [0-9a-f]{12} -->\n*\Z")
_MAX_LENGTH = 120
_SEARCHED_CHARS = 8192
_MARKDOWN = (".md", ".mdx", ".mdc", ".markdown")
_UNDERLINED = (".rst", ".txt")
_HASH_IS_CODE = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".mm", ".cs", ".css", ".scss", ".swift")

_UNDERLINED_HEADING = r"^(\w.*)\n(?:={3,}|-{3,})[ \t]*$"
_HEADING = re.compile(rf"^ {{0,3}}#{{1,6}}[ \t]+(\S.*)|{_UNDERLINED_HEADING}", re.M)
_PREAMBLE = re.compile(r"""#!.*|<\?php|<\?xml.*|(?i:<!doctype)[^>]*>|---$|["']use \w+["'];?""", re.M)
_BLOCK = re.compile(
    r'''/\*[*!]?(.*?)(?:\*/|\Z) | <!--(.*?)(?:-->|\Z) | \(\*(.*?)\*\) | \{-(.*?)-\} | --\[\[(.*?)\]\]
      | [ru]?"""(.*?)(?:"""|\Z) | [ru]?\'\'\'(.*?)\'\'\' ''',
    re.S | re.X,
)
_LINES = re.compile(r"(?:[ \t]*(?://|--|;|%|#(?!\[)).*\n?)+")
_LINE_MARKS = re.compile(r"^[ \t]*(?://[/!]?|--+|;+|%+|#+)", re.M)
_LICENCE = re.compile(r"copyright\b|©|SPDX-|@license|licen[sc]ed (?:to|under)|all rights reserved", re.I)
_PRAGMA = re.compile(
    r"-\*-|(?:en)?coding[:=]|vim?:|eslint|prettier-|biome-|@ts-|@flow|<reference|go:build|\+build|noqa"
    r"|(?:pylint|mypy|ruff|flake8|pyright|type|fmt|frozen_string_literal):|shellcheck |syntax=|:schema "
)


class _Entries(NamedTuple):
    folders: list[str]
    files: list[str]


def write_map(snap: Snapshot, start: str) -> str:
    """Write the map files and return a report. Raises `RefusalError` if there is no project to map."""
    snap = snap.shared
    if start in (os.path.realpath(snap.inputs.home), os.path.dirname(start)):
        raise RefusalError(f"{start} is no project. Start Pi in the folder that is to be mapped.")
    if not snap.is_folder(start):
        raise RefusalError(f"{start} is {snap.entry(start).kind.value}, so it is not mapped.")
    mapped, is_cut = _folders_to_map(snap, start)
    written, kept, failures = 0, [], []
    # The root pair comes last: it is what makes the map active.
    for folder, entries in reversed(mapped.items()):
        title = printable(paths.relative(folder, start))
        try:
            before = [_generated_text(path) for path in pair_in(folder)]
        except _NotGeneratedError:
            kept.append(title)
            continue
        texts = (_index_text(snap, folder, title, entries, mapped), _map_text(snap, folder, title, entries))
        try:
            changes = [
                write_atomically(path, _with_digest(text), match_line_ends=True, unless_changed_from=old)
                for path, text, old in zip(pair_in(folder), texts, before, strict=True)
            ]
            written += any(changes)
        except RefusalError as error:
            failures.append(str(error))
    if failures and len(failures) + len(kept) == len(mapped):
        raise RefusalError(failures[-1])
    current = len(mapped) - written - len(kept) - len(failures)
    report = [f"Wrote {plural(written, 'pair')}; {current} already up to date."]
    if kept:
        report.append(f"Left alone, as someone else wrote or edited the pair: {listed(kept[::-1])}.")
    if failures:
        report.append(f"{plural(len(failures), 'pair')} failed. {failures[-1]}")
    if is_cut:
        report.append(f"Only the {MOST_FOLDERS} shallowest folders are mapped.")
    if config_for(snap, start).map.mode == "off":
        report.append("`map.mode` is off, so the map is not sent.")
    return "\n".join(report)


def _folders_to_map(snap: Snapshot, start: str) -> tuple[dict[str, _Entries], bool]:
    """The folders to map, shallowest first, and whether the limit cut the list short."""
    mapped: dict[str, _Entries] = {}
    queue = [start]
    for folder in queue:
        entries, names = _entries(snap, folder), snap.names(folder)
        if folder != start and (".git" in names or not (any(entries) or PAIR_NAMES[0] in names)):
            continue
        if len(mapped) == MOST_FOLDERS:
            return mapped, True
        mapped[folder] = entries
        # Agents load any Markdown file in folders like .claude/rules, so dot folders get no pair.
        queue += [paths.child(folder, name) for name in entries.folders if not name.startswith(".")]
    return mapped, False


def _entries(snap: Snapshot, folder: str) -> _Entries:
    entries, config = _Entries([], []), config_for(snap, folder)
    for name, kind in sorted(snap.names(folder).items()):
        path, is_folder = paths.child(folder, name), kind is Kind.FOLDER
        if name in (".git", *PAIR_NAMES) or snap.is_secret(path):
            continue
        if not snap.is_ignored(path, is_folder=is_folder) and not config.excludes(path, is_folder=is_folder):
            (entries.folders if is_folder else entries.files).append(name)
    return entries


def _index_text(
    snap: Snapshot, folder: str, title: str, entries: _Entries, mapped: dict[str, _Entries]
) -> str:
    lines = []
    for name in entries.folders[:MOST_ENTRIES]:
        below = paths.child(folder, name)
        files = mapped[below].files if below in mapped else []
        readme = next((each for each in files if each.lower().partition(".")[0] == "readme"), None)
        lines.append(_line(name + "/", _summary(snap, below, readme) if readme else ""))
    lines += _overflow_line(entries.folders, "folder")
    if entries.files:
        lines.append(f"- {plural(len(entries.files), 'file')}: see `{PAIR_NAMES[1]}`\n")
    return f"# Index of {title}\n\n{''.join(lines)}"


def _map_text(snap: Snapshot, folder: str, title: str, entries: _Entries) -> str:
    lines = [_line(name, _summary(snap, folder, name)) for name in entries.files[:MOST_ENTRIES]]
    body = "".join(lines + _overflow_line(entries.files, "file")) or "No files.\n"
    return f"# Map of {title}\n\n{body}"


def _summary(snap: Snapshot, folder: str, name: str) -> str:
    if snap.names(folder)[name] is not Kind.FILE:
        return ""
    content = snap.read(paths.child(folder, name))
    return summary_of(name, content.text) if content.is_legible else ""


def _line(name: str, summary: str) -> str:
    return f"- `{printable(name)}`{': ' if summary else ''}{summary}\n"


def _overflow_line(names: list[str], noun: str) -> list[str]:
    more = len(names) - MOST_ENTRIES
    return [f"- and {plural(more, 'more ' + noun)}\n"] if more > 0 else []


def _with_digest(text: str) -> str:
    """Append a digest of the text, so that a later edit can be detected from the file alone."""
    return f"{text}\n<!-- project_map_init {hashlib.sha256(text.encode()).hexdigest()[:12]} -->\n"


class _NotGeneratedError(Exception):
    pass


def _generated_text(path: str) -> str | None:
    """The text of an unedited map file, or None if absent. Reads the disk, as it may be git-ignored."""
    if not os.path.lexists(path):
        return None
    if os.path.islink(path) or not os.path.isfile(path):
        raise _NotGeneratedError
    try:
        saved = Disk().read(path).decode()
    except (OSError, UnicodeDecodeError) as error:
        raise _NotGeneratedError from error
    # Git may have changed the line ends.
    text = saved.replace("\r\n", "\n")
    if text != _with_digest(_DIGEST_LINE.sub("", text).removesuffix("\n")):
        raise _NotGeneratedError
    return saved


def summary_of(name: str, text: str) -> str:
    """A one-line summary, or "" if the file has no heading or leading comment."""
    head, suffix = re.sub(r"\r\n?", "\n", text[:_SEARCHED_CHARS]), os.path.splitext(name)[1].lower()
    if suffix in _MARKDOWN:
        found = _first_heading(head)
    elif suffix in _UNDERLINED and (heading := re.search(_UNDERLINED_HEADING, head, re.M)):
        found = heading[1]
    else:
        found = next(_comment_lines(head, hash_is_code=suffix in _HASH_IS_CODE), "")
    line = printable(" ".join(found.split()))
    return line if len(line) <= _MAX_LENGTH else line[: _MAX_LENGTH - 1] + "…"


def _first_heading(text: str) -> str:
    markdown = parse_markdown(text)
    for match in _HEADING.finditer(text):
        if not markdown.inert_at(match.start()):
            return re.sub(r"[ \t]#+\Z", "", (match[1] or match[2]).rstrip())
    return ""


def _comment_lines(text: str, *, hash_is_code: bool) -> Iterator[str]:
    """The lines of the comments before the first code, without licences and pragmas."""
    while text := text.lstrip():
        if match := _PREAMBLE.match(text):
            comment = ""
        elif match := _BLOCK.match(text):
            comment = match[match.lastindex or 0]
        elif not (hash_is_code and text[0] == "#") and (match := _LINES.match(text)):
            comment = _LINE_MARKS.sub("", match[0])
        else:
            return
        text = text[match.end() :]
        for line in comment.split("\n"):
            line = line.strip(" \t*=-#/")
            if _LICENCE.search(line):
                break
            if any(map(str.isalpha, line)) and not _PRAGMA.match(line):
                yield line
