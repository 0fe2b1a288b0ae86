"""What Gemini CLI sends for an `@{path}` in a command."""

import os
import re
from collections import deque
from collections.abc import Iterator

from agents_lsp.hosts.definitions import with_text
from agents_lsp.hosts.gemini.ignores import ignore_file_for
from agents_lsp.hosts.search import entry_source
from agents_lsp.model.sources import Import, Reason, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import utf16_key
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import FOLDER_REF_FILES
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_MOST_LINES = 2000
_LONGEST_LINE = 2000
_NO_NESTING = Reason(Why.TOO_DEEP, "it follows no ref in a file that a command pulls in")
_BLOCKED = regex(
    r"\.git|node_modules|\.env(?:\.(?!(?:example|sample|template|dist)\Z).*)?|gha-creds-.*\.json", re.I
)


def resolve(snap: Snapshot, start: str, ref: Import) -> Import:
    if "{{args}}" in ref.spelling:
        reason = "it reads files before it fills in `{{args}}`"
        return ref._replace(
            skip=Skip(ref.target, Why.NOT_RECOGNIZED, reason, "Ask the model to read the file")
        )
    if skip := _refusal(snap, start, ref.target):
        return ref._replace(skip=skip)
    if not snap.is_folder(ref.target):
        skip = _file_refusal(snap, start, ref.target)
        return ref._replace(skip=skip, files=() if skip else (ref.target,))
    files, left_out = _members(snap, start, ref.target)
    if len(files) > FOLDER_REF_FILES:
        reason = f"the folder holds more than {FOLDER_REF_FILES:,} files"
        return ref._replace(skip=Skip(ref.target, Why.LIMIT, reason, "Refer to a smaller folder"))
    skip = None if files else Skip(ref.target, Why.EMPTY, "the folder has no file that it reads")
    return ref._replace(files=files, left_out=left_out, skip=skip)


def sources_for(snap: Snapshot, command: Source, ref: Import, spelling: str) -> Iterator[Source]:
    """A ref that fails stays as it is written. One to an ignored file, or an empty folder, is left out."""
    if ref.skip and ref.skip.why not in (Why.DISABLED, Why.EMPTY):
        yield with_text(command._replace(imports={}), spelling)
    for path in ref.files:
        file = entry_source(snap, SourceKind.REFERENCE, path)._replace(via=ref, unfollowed=_NO_NESTING)
        text = _text(file)
        is_member = path != ref.target
        yield with_text(file, f"--- {paths.relative(path, ref.target)} ---\n{text}\n" if is_member else text)


def _text(file: Source) -> str:
    if not file.content.is_legible:
        return f"[agents-lsp: {os.path.basename(file.path)} is not text]"
    if file.path.lower().endswith(".svg"):
        return file.content.text
    lines = re.split("\r?\n", file.content.text, maxsplit=_MOST_LINES)[:_MOST_LINES]
    return "\n".join(map(_shortened, lines))


def _shortened(line: str) -> str:
    units = utf16_key(line)
    if len(units) <= 2 * _LONGEST_LINE:
        return line
    return units[: 2 * _LONGEST_LINE].decode("utf-16-be", errors="replace") + " [agents-lsp: cut]"


def _refusal(snap: Snapshot, start: str, path: str) -> Skip | None:
    real, top = snap.entry(path).real, snap.entry(start).real
    if not paths.is_within(real, top):
        reason = "it reads only inside the folder in which it was started"
        return Skip(path, Why.OUTSIDE, reason, "Copy or move the file into that folder")
    if blocked := next(filter(_BLOCKED.fullmatch, paths.segments(real, top)), None):
        return Skip(path, Why.FILE_TYPE, f"it reads no path with {code(blocked)} in it", "Remove the ref")
    return None


def _file_refusal(snap: Snapshot, start: str, path: str) -> Skip | None:
    kind, real = snap.entry(path)
    if kind is not Kind.MISSING:
        for each in dict.fromkeys((path, real)):
            if cause := ignore_file_for(snap, start, each):
                reason, remedy = f"{code(snap.label(cause))} covers it", "Take the file out of that list"
                return Skip(path, Why.DISABLED, reason, remedy, cause)
    return None if kind is Kind.FILE else not_a_file(path, kind)


@query
def _members(snap: Snapshot, start: str, folder: str) -> tuple[tuple[str, ...], tuple[Skip, ...]]:
    files, left_out = [], []
    for path in _walk(snap, start, folder):
        if skip := _refusal(snap, start, path) or _file_refusal(snap, start, path):
            left_out.append(skip)
        else:
            files.append(path)
            if len(files) > FOLDER_REF_FILES:
                break
    return tuple(files), tuple(left_out)


def _walk(snap: Snapshot, start: str, top: str) -> Iterator[str]:
    """Breadth first and from Z to A, through no link, and into no folder that it could not send."""
    pending = deque([top])
    while pending:
        folder = pending.popleft()
        for name, kind in sorted(snap.names(folder).items(), reverse=True):
            path = paths.child(folder, name)
            if kind is not Kind.FOLDER:
                yield path
            elif not (_BLOCKED.fullmatch(name) or ignore_file_for(snap, start, path, is_folder=True)):
                pending.append(path)
