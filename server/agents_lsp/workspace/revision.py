"""A git revision as a snapshot's storage, with no checkout, and the working tree as git would commit it."""

import errno
import os
import re
import stat
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.checkout import LeftOut
from agents_lsp.workspace.git import LINK_MODE, SUBMODULE_MODE, Blobs, git_answer, git_records, run_git
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.storage import Disk, Kind

_KINDS = {LINK_MODE: Kind.LINK, SUBMODULE_MODE: Kind.FOLDER}
_DISK_KINDS = {stat.S_IFREG: Kind.FILE, stat.S_IFDIR: Kind.FOLDER, stat.S_IFLNK: Kind.LINK}
_EXPANDED_IDENT = re.compile(rb"\$Id:[^$\n]*\$")


class MissingObjectError(RefusalError):
    """The clone lacks part of a revision, so any comparison with it would be false."""


class Item(NamedTuple):
    mode: str
    object_id: str


def resolve_revision(root: str, revision: str) -> str:
    """The id of the commit that a branch, tag or other revision names."""
    # In two steps, as a suffix would become part of the pattern in `:/text`.
    found = "" if revision.startswith(("-", "^")) else _object_id(root, revision)
    if found and (commit := _object_id(root, found + "^{commit}")):
        return commit
    is_shallow = run_git(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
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

    def object_id(self, path: str) -> str | None:
        """Of the file as git has it recorded or staged."""
        owner, name = self._locate(path)
        return owner._items[name].object_id if name in owner._items else None

    def tracked(self, root: str) -> list[str]:
        return sorted(self._items)

    def may_be_sparse(self, git_folder: str) -> bool:
        return False

    def plain_index(self, git_folder: str) -> None:
        return None

    def left_out(self, root: str) -> LeftOut:
        return LeftOut()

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


_UNTRACKED = Item("", "")


class WorkingTree(GitFiles):
    """Tracked and new files, without those that git ignores and without what a checkout converts."""

    def __init__(self, root: str) -> None:
        new = git_records(root, "ls-files", "-z", "--others", "--exclude-standard")
        items = {name.removesuffix("/"): _UNTRACKED for name in new}
        self._sparse: set[str] = set()
        for record in git_records(root, "ls-files", "-z", "--stage", "-t"):
            fields, name = record.split("\t", 1)
            tag, mode, object_id, _ = fields.split()
            items[name] = Item(mode, object_id)
            while tag == "S" and name and name not in self._sparse:
                self._sparse.add(name)
                name = name.rpartition("/")[0]
        super().__init__(root, items)

    def _open_submodule(self, name: str) -> GitFiles:
        return WorkingTree(self._path(name))

    def _listing(self, name: str) -> dict[str, Kind]:
        found = {}
        for last, listed in super()._listing(name).items():
            child = f"{name}/{last}" if name else last
            try:
                kind = _DISK_KINDS.get(stat.S_IFMT(os.lstat(self._path(child)).st_mode), Kind.SPECIAL)
            except (FileNotFoundError, NotADirectoryError):
                if child in self._sparse:
                    found[last] = listed
            else:
                is_plain_link = listed is Kind.LINK and kind is Kind.FILE and not self._has_symlinks
                found[last] = listed if is_plain_link or last == ".git" else kind
        return found

    def _link_target(self, name: str) -> str:
        path = self._path(name)
        return os.readlink(path) if os.path.islink(path) else super()._link_target(name)

    def _bytes(self, name: str) -> bytes:
        path, attributes = self._path(name), self._attributes.get(name, {})
        if name not in self._items or (name in self._sparse and not os.path.lexists(path)):
            return super()._bytes(name)
        if any(attributes.get(each, "unset") != "unset" for each in ("filter", "working-tree-encoding")):
            # Such a file may be encrypted in git, and then its plain text must not be shown.
            self._notes.append(
                f"{code(name)} has a git filter or encoding, which is not applied: it is compared as staged."
            )
            return b"" if self._items[name] is _UNTRACKED else super()._bytes(name)
        data = Disk().read(path)
        if attributes.get("ident") == "set":
            data = _EXPANDED_IDENT.sub(b"$Id$", data)
        if b"\r\n" in data and self._converts_line_ends(name, data):
            return data.replace(b"\r\n", b"\n")
        return data

    def _converts_line_ends(self, name: str, data: bytes) -> bool:
        attributes, item = self._attributes.get(name, {}), self._items[name]
        text = attributes.get("text", attributes.get("crlf"))
        if text == "unset" or item.mode == LINK_MODE or not (text or "eol" in attributes or self._autocrlf):
            return False
        if b"\0" in data and text != "set":
            return False
        # A file that was committed with CRLF is checked out unchanged.
        return item is _UNTRACKED or b"\r\n" not in super()._bytes(name)

    @cached_property
    def _attributes(self) -> dict[str, dict[str, str]]:
        names = b"".join(os.fsencode(name) + b"\0" for name in self._items)
        fields = iter(git_records(self.root, "check-attr", "--all", "-z", "--stdin", feed=names))
        found: dict[str, dict[str, str]] = {}
        for name, attribute, value in zip(fields, fields, fields, strict=True):
            found.setdefault(name, {})[attribute] = value
        return found

    @cached_property
    def _autocrlf(self) -> bool:
        return self._setting("core.autocrlf") in ("true", "input")

    @cached_property
    def _has_symlinks(self) -> bool:
        """Whether git creates symlinks. If not, it checks one out as a file that holds its target."""
        return self._setting("core.symlinks") != "false"

    def _setting(self, key: str) -> str:
        as_boolean = git_answer(self.root, "config", "--bool", key)
        return as_boolean or git_answer(self.root, "config", key).lower()
