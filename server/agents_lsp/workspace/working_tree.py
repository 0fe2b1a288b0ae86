"""The working tree as git would commit it, so that it can be compared with a revision."""

import os
import re
import stat
from functools import cached_property

from agents_lsp.syntax.display import code
from agents_lsp.workspace.git import git_answer, git_records
from agents_lsp.workspace.revision import LINK_MODE, GitFiles, Item
from agents_lsp.workspace.storage import Disk, Kind

_UNTRACKED = Item("", "")
_KINDS = {stat.S_IFREG: Kind.FILE, stat.S_IFDIR: Kind.FOLDER, stat.S_IFLNK: Kind.LINK}
_EXPANDED_IDENT = re.compile(rb"\$Id:[^$\n]*\$")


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
                kind = _KINDS.get(stat.S_IFMT(os.lstat(self._path(child)).st_mode), Kind.SPECIAL)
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
