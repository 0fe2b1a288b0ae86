"""Keeping credentials out of what a live run shows, although an extension is free to read them.

Nothing else opens a credentials file. Here its text serves only to be found and taken out.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from agents_lsp.hosts.pi.host import PI
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import FOLDER_REF_FILES
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.refs import refs_of
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Disk

WITHHELD = "[agents-lsp: withheld, as the file is a credentials file]"
_SECRET_NAME = regex(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH(?!OR)|COOKIE|^AWS_|_PAT$", re.I)
_PASSWORD_IN_URL = regex(r"://[^/@\s]*:[^/@\s]*@")
_ASSIGNMENT = regex(r"""([\w.-]+)["']?\s*[=:]\s*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s,{\[]+))""")
_LABELLED = regex(r'<([\w-]+) [^<>\n]*?\b(?:path|name|file|src)="([^"\n]+)"[^<>\n]*>\n?')
_SHORTEST = 6
_SHORTEST_UNNAMED = 16


class Secret(NamedTuple):
    """A credentials file that the run may have quoted."""

    path: str
    text: str


def without_keys(environ: Mapping[str, str]) -> dict[str, str]:
    """The rest stays, as extensions take their settings from it."""
    return {
        name: value
        for name, value in environ.items()
        if not _SECRET_NAME.search(name) and not _PASSWORD_IN_URL.search(value)
    }


def secrets_in_reach(snap: Snapshot, start: str, opened: Iterable[str]) -> tuple[Secret, ...]:
    """Those that Pi's process opened, and those that refs reach, which a child process may have read."""
    found = []
    for path in dict.fromkeys([*reached_by_refs(snap, start), *opened]):
        if snap.is_secret(path) and snap.is_file(path):
            with suppress(OSError):
                found.append(Secret(path, Disk().read(path).decode("utf-8-sig", errors="replace")))
    return tuple(found)


def without_files(snap: Snapshot, start: str, text: str, secrets: Sequence[Secret]) -> str:
    """Takes out each block that is labelled with a credentials file, and each whole copy of one."""
    for secret in sorted(secrets, key=lambda each: -len(each.text)):
        if len(secret.text.strip()) >= _SHORTEST:
            text = text.replace(secret.text, WITHHELD) if secret.text.endswith("\n") else text
            text = text.replace(secret.text.strip(), WITHHELD)
    kept, position = [], 0
    for tag in _LABELLED.finditer(text):
        path = paths.resolve(start, tag[2])
        if tag.start() < position or not (snap.is_secret(path) and snap.is_file(path)):
            continue
        if (end := text.find(f"</{tag[1]}>", tag.end())) >= 0:
            kept += [text[position : tag.end()], WITHHELD]
            position = end - (text[end - 1] == "\n")
    return "".join(kept) + text[position:]


def without_pieces(text: str, secrets: Sequence[Secret]) -> str:
    """Takes out single lines and values, for an extension that trims, numbers or parses the file."""
    pieces = {piece for secret in secrets for piece in _pieces(secret.text) if piece in text}
    pattern = "|".join(map(re.escape, sorted(pieces, key=len, reverse=True)))
    return re.sub(f"{re.escape(WITHHELD)}|{pattern}", WITHHELD, text) if pieces else text


def _pieces(text: str) -> Iterator[str]:
    for line in map(str.strip, re.split(r"[\r\n\0]", text)):
        if len(line) >= _SHORTEST and any(map(str.isalnum, line)):
            yield line
        for name, *values in _ASSIGNMENT.findall(line):
            shortest = _SHORTEST if _SECRET_NAME.search(name) else _SHORTEST_UNNAMED
            yield from (value for value in values if len(value) >= shortest)


@query
def reached_by_refs(snap: Snapshot, start: str) -> list[str]:
    """However deep, as we cannot know how far an extension follows them."""
    reached = list(dict.fromkeys(source.path for source in PI.load(snap, start).sources))
    seen = set(reached)
    for path in reached:
        if len(reached) > 10 * FOLDER_REF_FILES or not (paths.is_markdown(path) and snap.is_file(path)):
            continue
        for ref in refs_of(snap, snap.entry(path).real, (paths.parent(path),)):
            members = (paths.child(ref.target, name) for name in snap.names(ref.target))
            reached += (fresh := [each for each in (ref.target, *members) if each not in seen])
            seen.update(fresh)
    return reached
