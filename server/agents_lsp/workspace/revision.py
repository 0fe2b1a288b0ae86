"""A git revision as a snapshot's storage, with no checkout."""

import errno
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.git import Blobs, git_answer, git_records, run_git
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.storage import Kind

LINK_MODE, SUBMODULE_MODE = "120000", "160000"
_KINDS = {LINK_MODE: Kind.LINK, SUBMODULE_MODE: Kind.FOLDER}


class MissingObjectError(RefusalError):
    """The clone lacks part of a revision, so any comparison with it would be false."""


class Item(NamedTuple):
    mode: str
    object_id: str


def resolve_revision(root: str, revision: str) -> str:
    """The id of the commit that a branch, tag or other revision names."""
    is_shallow = run_git(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
    # In two steps, as a suffix would become part of the pattern in `:/text`.
    found = "" if revision.startswith(("-", "^")) else _object_id(root, revision)
    if found and (commit := _object_id(root, found + "^{commit}")):
        return commit
    if not git_answer(root, "rev-list", "--all", "--max-count=1"):
        raise RefusalError("This git repository has no commit yet, so there is nothing to compare with.")
    unknown = f"Unknown revision {code(revision)}"
    if ".." in revision:
        raise RefusalError(f"{unknown}: name one commit, not a range. It is compared with the working tree.")
    if is_shallow:
        raise RefusalError(
            f"{unknown}: this is a shallow clone, which may lack it. Fetch it, or run "
            "`git fetch --unshallow`; with actions/checkout, set `fetch-depth: 0`."
        )
    raise RefusalError(f"{unknown}: git knows no such commit, branch or tag here. It may need fetching.")


def _object_id(root: str, revision: str) -> str:
    return git_answer(root, "rev-parse", "--verify", "--quiet", revision)


class GitFiles:
    """A `Storage` of the files that git lists, by their `/`-separated names."""

    def __init__(self, root: str, items: Mapping[str, Item]) -> None:
        self.root = root
        self._items = items
        self._blobs = Blobs(root)
        self._notes: list[str] = []
        self._submodules: dict[str, GitFiles | None] = {}
        self._replaced: dict[str, bytes] = {}
        # Hosts find the repository's root by `.git`. Its contents belong to no revision.
        self._folders: dict[str, dict[str, Kind]] = {"": {".git": Kind.FOLDER}}
        for name, item in items.items():
            self._add(name, _KINDS.get(item.mode, Kind.FILE))

    def names(self, folder: str) -> dict[str, Kind]:
        owner, name = self._locate(folder)
        return owner._listing(name)

    def read(self, path: str) -> bytes:
        owner, name = self._locate(path)
        return self._replaced[path] if path in self._replaced else owner._bytes(name)

    def link_text(self, path: str) -> str:
        owner, name = self._locate(path)
        return owner._link_target(name)

    def tracked(self, root: str) -> list[str]:
        return sorted(self._items)

    def add_folder(self, folder: str) -> None:
        """Add a folder that git does not list. Git keeps no empty folder, but an agent can start in one."""
        if folder != self.root:
            self._add(paths.relative(folder, self.root), Kind.FOLDER)

    def replace(self, path: str, data: bytes) -> None:
        self._replaced[path] = data
        self._add(paths.relative(path, self.root), Kind.FILE)

    def notes(self) -> Iterator[str]:
        """Notes for the user on requested files that could not be read faithfully."""
        yield from self._notes
        for submodule in filter(None, self._submodules.values()):
            yield from submodule.notes()

    def close(self) -> None:
        self._blobs.close()
        for submodule in filter(None, self._submodules.values()):
            submodule.close()

    def _add(self, name: str, kind: Kind) -> None:
        while name:
            name, _, last = name.rpartition("/")
            is_known = name in self._folders
            self._folders.setdefault(name, {})[last] = kind
            if is_known:
                return
            kind = Kind.FOLDER

    def _locate(self, path: str) -> tuple["GitFiles", str]:
        """The repository that holds a path, and its name there."""
        if not paths.is_within(path, self.root):
            raise FileNotFoundError(errno.ENOENT, "outside the repository")
        name = ""
        for segment in paths.segments(path, self.root):
            name = f"{name}/{segment}" if name else segment
            item = self._items.get(name)
            if item and item.mode == SUBMODULE_MODE and (submodule := self._submodule(name)):
                return submodule._locate(path)
        return self, name

    def _submodule(self, name: str) -> "GitFiles | None":
        if name not in self._submodules:
            folder = self._path(name)
            if os.path.realpath(folder) == folder and os.path.exists(paths.child(folder, ".git")):
                self._submodules[name] = self._open_submodule(name)
            else:
                self._submodules[name] = None
                self._notes.append(f"The submodule {code(name)} is not checked out, so it counts as empty.")
        return self._submodules[name]

    def _open_submodule(self, name: str) -> "GitFiles":
        return Revision(self._path(name), self._items[name].object_id)

    def _path(self, name: str) -> str:
        return paths.child(self.root, name.replace("/", os.sep))

    def _listing(self, name: str) -> dict[str, Kind]:
        return dict(self._folders.get(name, {}))

    def _link_target(self, name: str) -> str:
        return os.fsdecode(self._bytes(name))

    def _bytes(self, name: str) -> bytes:
        if name not in self._items:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        data = self._blobs.read(self._items[name].object_id)
        if data is None:
            raise MissingObjectError(
                f"This clone lacks a version of {code(name)}, as a partial clone may, and nothing is "
                "fetched here. Fetch it with `git diff` on that revision, or clone without `--filter`."
            )
        return data


class Revision(GitFiles):
    def __init__(self, root: str, commit: str) -> None:
        try:
            records = git_records(root, "ls-tree", "-r", "-z", "--full-tree", commit)
        except RefusalError as refusal:
            raise MissingObjectError(
                f"The clone in {root} lacks the files of commit {commit[:12]}, as a shallow or partial "
                "clone may, and nothing is fetched here. Fetch that commit in full."
            ) from refusal
        items = {}
        for record in records:
            mode, _, rest = record.split(" ", 2)
            object_id, name = rest.split("\t", 1)
            items[name] = Item(mode, object_id)
        super().__init__(root, items)
