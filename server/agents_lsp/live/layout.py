"""What goes into the copy: all that we expect an agent to read, and enough beside it to prove us wrong."""

import os
import re
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from agents_lsp.hosts.base import Load
from agents_lsp.hosts.registry import HOSTS, MARKER_NAMES
from agents_lsp.live.copy import Copy
from agents_lsp.model.prompt import Part
from agents_lsp.model.sources import Found
from agents_lsp.syntax.display import code
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import checkout, paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.secrets import is_settings
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

STUB = "[agents-lsp: the text of the file]"
# Gemini CLI shows the model the first 200 names of a project.
_MOST_NAMES = 300
_MOST_AGENT_NAMES = 1000
_LARGEST_UNEXPECTED = 256 * 1024
_AGENT_FOLDERS = frozenset({".agents", *(host.folder_name for host in HOSTS.values())})
_PROSE = regex(r"(?:.*\.(?:md|mdc|mdx|markdown|txt)|\.\w+(?:rules|ignore))", re.I | re.S)
_SETTINGS = (".json", ".jsonc", ".toml", ".yaml", ".yml")
_GIT_HEAD = "ref: refs/heads/main\n"


def clean_temporary_folder(snap: Snapshot, active_names: Iterable[str]) -> str:
    """One in and above which an agent finds nothing, as it searches up from the copy too."""
    names = {
        *MARKER_NAMES,
        *_AGENT_FOLDERS,
        ".git",
        ".env",
        *(name.partition("/")[0] for name in active_names),
    }
    system = os.path.join(os.environ.get("SYSTEMROOT", ""), "Temp") if os.name == "nt" else "/var/tmp"
    found = []
    for folder in map(os.path.realpath, (tempfile.gettempdir(), system)):
        above = (paths.child(each, name) for each in paths.ancestors(folder) for name in sorted(names))
        found.append(next(filter(os.path.lexists, above), folder))
        if found[-1] == folder and os.access(folder, os.W_OK) and not paths.is_within(folder, snap.root):
            return folder
    raise RefusalError(
        f"The agent would be run in a temporary folder, where it would also find {code(found[0])}. "
        "Set TMPDIR to a folder outside the project with no agent's files in or above it."
    )


def fill(
    copy: Copy, load: Load, parts: Sequence[Part], read_files: Sequence[str], *, with_empty_files: bool
) -> list[str]:
    """`parts` are those of the prompt that is expected after an event, which may reach more files.

    Returns those of `read_files` that hold nothing but `STUB`.
    """
    snap, start = copy.snap, copy.start
    below = [folder for path in read_files for folder in load.folders_to(path)]
    copy.folders = [*dict.fromkeys([*paths.ancestors(start), *below])]
    copy.folder(snap.inputs.home)
    for folder in copy.folders:
        copy.folder(folder)
        if ".git" in snap.names(folder):
            _add_git_folder(copy, folder)
    known = _known_paths(load, parts, below)
    copy.add(*known)
    # A ref to a folder sends its names.
    for folder in (part.path for part in parts if part.path and snap.is_folder(part.path)):
        add_names(copy, [folder], len(snap.names(folder)), with_empty_files=True)
    for folder in (load.host.home_folder(snap, start), *paths.ancestors(paths.parent(snap.root))):
        names = sorted(MARKER_NAMES.intersection(snap.names(folder)))
        copy.add(*(paths.child(folder, name) for name in names if _PROSE.fullmatch(name)))
    in_project = [each for each in copy.folders if paths.is_within(each, snap.root)]
    own = [paths.child(each, name) for each in in_project for name in sorted(_AGENT_FOLDERS)]
    add_names(copy, own, _MOST_AGENT_NAMES, with_empty_files=with_empty_files)
    add_names(copy, [start], with_empty_files=with_empty_files)
    for folder in in_project:
        copy.add(*_prose_in(snap, folder), is_expected=False)
    stubs = {}
    for path in read_files:
        # Its own text is not the subject, and it need not exist.
        real = copy.place(path)
        copy.texts.pop(real, None)
        if not (snap.is_folder(path) or any(snap.entry(each).real == real for each in known)):
            copy.write(real, f"{STUB}\n")
            stubs[real] = path
    return [*stubs.values()]


def add_names(
    copy: Copy, folders: Iterable[str], most: int = _MOST_NAMES, *, with_empty_files: bool = True
) -> None:
    """Breadth first. Prose gets its text; any other file is empty, and so cannot start anything."""
    snap, pending = copy.snap, deque(folders)
    while pending and most > 0:
        folder = pending.popleft()
        names = sorted(snap.names(folder).items())[:most]
        most -= len(names)
        copy.add(*_prose_in(snap, folder, [name for name, _ in names]), is_expected=False)
        is_hidden = os.sep + "." in folder.removeprefix(snap.root)
        for name, kind in names:
            path = paths.child(folder, name)
            if name.lower() == ".git":
                continue
            if kind is Kind.FOLDER and (is_hidden or (name[0] != "." and snap.shared.is_folder(path))):
                pending.append(path)
            if not with_empty_files:
                continue
            if kind is Kind.FOLDER:
                copy.folder(path)
            # An agent may refuse to start over an empty settings file.
            elif kind is Kind.FILE and not ((is_hidden or name[0] == ".") and name.endswith(_SETTINGS)):
                copy.add_name(path)


def _prose_in(snap: Snapshot, folder: str, names: Iterable[str] | None = None) -> Iterator[str]:
    for name in filter(_PROSE.fullmatch, sorted(snap.names(folder)) if names is None else names):
        if snap.is_file(path := paths.child(folder, name)) and os.path.getsize(path) <= _LARGEST_UNEXPECTED:
            yield path


def _known_paths(load: Load, parts: Sequence[Part], below: Iterable[str]) -> list[str]:
    """Those left out too: a file may hide another, and the agent may send what we think it does not."""
    found = [Found(load.sources, load.skipped), load.definitions(), *map(load.in_subfolder, below)]
    known = [source.path for each in found for source in each.sources]
    known += [skip.path for each in found for skip in each.skipped]
    known += [part.path for part in parts if part.path]
    # A value in the settings can be a source. Only the agent's guards may carry that over.
    known = [path for path in known if not is_settings(path)]
    known += [source.path for source in load.sources if source.via]
    known += [part.path for part in parts if part.path and part.parent]
    known += [skip.path for skip in load.all_skipped() if skip not in load.skipped]
    return [*dict.fromkeys(known)]


def _add_git_folder(copy: Copy, folder: str) -> None:
    """An empty repository, or a worktree of one. The real one's config and hooks can run programs."""
    marker = paths.child(folder, ".git")
    own = paths.named_git_folder(folder, copy.snap.read(marker).text)
    shared = checkout.common_folder(own) if own else marker
    if own is None or shared == own:
        own = shared = marker
    else:
        copy.write(marker, f"gitdir: {copy.moved(own)}\n")
        copy.write(paths.child(own, "gitdir"), f"{copy.moved(marker)}\n")
        copy.write(paths.child(own, "commondir"), "../..\n")
    for each in {own, shared}:
        copy.write(paths.child(each, "HEAD"), _GIT_HEAD)
    for name in ("objects", "refs"):
        copy.folder(paths.child(shared, name))
