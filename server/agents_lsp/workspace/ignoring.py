"""The layer of a snapshot that knows what git ignores, tracks or has left out of the checkout."""

import os
from collections.abc import Callable, Mapping
from typing import TypeVar

from agents_lsp.syntax.globs import PatternList, git_patterns
from agents_lsp.workspace import checkout, paths
from agents_lsp.workspace.files import Files
from agents_lsp.workspace.inputs import Inputs
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.storage import Storage

CONFIG_NAME = ".agents-lsp.toml"
_MAX_INDEX_SEARCHES = 50
_Answer = TypeVar("_Answer")
IgnoreRules = tuple[tuple[str, PatternList], ...]


class GitFiles(Files):
    def __init__(
        self, root: str, inputs: Inputs, storage: Storage, buffers: Mapping[str, str], *, tracked: bool
    ) -> None:
        super().__init__(inputs, storage, buffers, tracked=tracked)
        self.root = root
        self.git_failures: dict[str, str] = {}
        """Why git could not say what is "tracked", or what is "left out", when it was last asked."""
        self._index_searches = 0

    def is_ignored(self, path: str, *, is_folder: bool = False) -> bool:
        """Whether git ignores a path inside the repository, be it there or not."""
        if path.endswith(os.sep + CONFIG_NAME):
            return self.is_ignored(os.path.dirname(path), is_folder=True)
        if path == self.root or not self._matches_ignore_rules(path, is_folder):
            return False
        return "node_modules" in paths.segments(path, self.root) or not self.is_tracked(path)

    @compared_query
    def is_tracked(self, path: str) -> bool:
        name = "/".join(paths.segments(path, self.root))
        # The server asks git once and for all. A single run seldom has to.
        self._index_searches += 1
        if not self.tracked and self._index_searches < _MAX_INDEX_SEARCHES:
            index = self._plain_index()
            if index and not checkout.may_list(index, name):
                return False
        return checkout.is_listed(self.tracked_files(), name)

    @compared_query
    def tracked_files(self) -> list[str]:
        """Sorted and `/`-separated, from the root. They need not be checked out."""
        return self._ask_git("tracked", self._storage.tracked, [])

    def why_unsure_what_is_missing(self) -> str | None:
        """Git's failure, if it was needed to tell a missing file from one that the checkout leaves out."""
        may_leave_out = self._may_be_sparse() or self._has_file(self.root, ".gitmodules")
        return self.git_failures.get("left out") if may_leave_out else None

    def _matches_ignore_rules(self, path: str, is_folder: bool) -> bool:
        folder, _, name = path.rpartition(os.sep)
        inside_ignored, rules = self._ignore_rules(folder if len(folder) > len(self.root) else self.root)
        if inside_ignored or name == "node_modules":
            return True
        for base, patterns in rules:
            decision = patterns.decide(paths.segments(path, base), is_folder=is_folder)
            if decision is not None:
                return decision
        return False

    @query
    def _ignore_rules(self, folder: str) -> tuple[bool, IgnoreRules]:
        """Whether the folder itself is ignored, and the patterns in force there, nearest first."""
        if folder == self.root:
            inherited = self._patterns(folder, paths.child(self._git_folders()[1], "info"), "exclude")
        elif self._matches_ignore_rules(folder, is_folder=True):
            return True, ()
        else:
            inherited = self._ignore_rules(paths.parent(folder))[1]
        return False, self._patterns(folder, folder, ".gitignore") + inherited

    def _patterns(self, base: str, folder: str, name: str) -> IgnoreRules:
        if not self._has_file(folder, name):
            return ()
        lines = [
            line for line in self._saved(paths.child(folder, name)).text.split("\n") if line[:1] not in "#"
        ]
        return ((base, git_patterns(lines, ignore_case=self._ignores_case())),) if lines else ()

    @compared_query
    def _git_folders(self) -> tuple[str, str]:
        """This checkout's own, and the one that it shares with other worktrees."""
        own = paths.child(self.root, ".git")
        if self._has_file(self.root, ".git"):
            own = paths.named_git_folder(self.root, self._saved(own).text) or own
        return own, checkout.common_folder(own)

    @compared_query
    def _ignores_case(self) -> bool:
        return checkout.ignores_case(self._saved(paths.child(self._git_folders()[1], "config")).text)

    @compared_query
    def _may_be_sparse(self) -> bool:
        return self._storage.may_be_sparse(self._git_folders()[0])

    @query
    def _plain_index(self) -> bytes | None:
        return self._storage.plain_index(self._git_folders()[0])

    @compared_query
    def _left_out(self) -> checkout.LeftOut:
        return self._ask_git("left out", self._storage.left_out, checkout.LeftOut())

    def _ask_git(self, subject: str, ask: Callable[[str], _Answer], otherwise: _Answer) -> _Answer:
        self.git_failures.pop(subject, None)
        try:
            return ask(self.root) if ".git" in (self.listing(self.root) or {}) else otherwise
        except RefusalError as refusal:
            self.git_failures[subject] = str(refusal).partition("\n")[0]
            return otherwise
