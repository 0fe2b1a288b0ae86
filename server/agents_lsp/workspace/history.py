"""Asks git which paths and scripts were removed, and what became of them.

The number of git processes does not grow with the paths, the commits or the renames.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property

from agents_lsp.syntax.manifests import is_manifest, parse_manifest
from agents_lsp.workspace import changes, content, paths
from agents_lsp.workspace.changes import Change, last_name
from agents_lsp.workspace.evidence import Evidence, Questions, Removal, Script
from agents_lsp.workspace.git import Blobs, CommitDiffs, git_answer, left_out_files, tracked_files
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.revision import resolve_revision

_RENAMES, _EXACT_RENAMES = "-M", "-M100%"
_SURE_SIMILARITY = 80
_MOST_PATHSPECS = 150
"""Git tries each on every name in every commit, so with more it is quicker to list all changes."""
_RECENT_COMMITS = 50
"""`--since` looks this far for the commit to name. What it finds does not depend on it."""
_SHALLOW = (
    "This is a shallow clone, so what was moved or deleted before its oldest commit was not seen. "
    "`git fetch --unshallow` gets the rest."
)
_NO_CONTENTS = (
    "This partial clone lacks old versions of files, so removed scripts, and files that were edited as they "
    "moved, may not have been seen. Nothing was fetched."
)
_UNREADABLE = "git could not read some old files, so a file that was moved may be reported as deleted."
_NO_TREES = (
    "This partial clone lacks the folders of old commits, so its history was not read. Nothing was fetched."
)


def read_evidence(root: str, since: str | None, questions: Questions | None) -> Evidence:
    """All that was removed after `since`, and what the whole history says to `questions`."""
    if not os.path.lexists(paths.child(root, ".git")):
        raise RefusalError(f"{root} is not in a git repository, so there is no history to read.")
    base = resolve_revision(root, "HEAD" if since is None else since)
    with closing(Blobs(root)) as blobs:
        git = _Git(root, blobs)
        files, scripts = git.removed_since(base, since)
        if questions is not None:
            old_files, old_scripts = git.removed_ever(questions, files)
            files, scripts = old_files | files, old_scripts | scripts
    names = frozenset((*map(last_name, files), *(name for _, name in scripts)))
    is_complete, tracked = questions is not None and not git.gaps, tracked_files(root) if files else ()
    return Evidence(files, scripts, names, is_complete, tuple(sorted(git.gaps)), tracked)


def awaits_first_commit(root: str) -> bool:
    """In a new repository, or on an orphan branch."""
    has_commit = git_answer(root, "rev-parse", "--verify", "--quiet", "HEAD")
    return not has_commit and bool(git_answer(root, "symbolic-ref", "HEAD"))


class _Git:
    def __init__(self, root: str, blobs: Blobs) -> None:
        self._root = root
        self._blobs = blobs
        self._lacks_objects = False
        """Git ends at each object that a partial clone lacks, so after the first no more are asked for."""
        self.gaps: set[str] = set()

    def removed_since(self, base: str, since: str | None) -> tuple[dict[str, Removal], dict[Script, Removal]]:
        staged = self._staged(base)
        unstaged = {each.name: each for each in changes.unstaged_removals(self._root, self._blobs)}
        added = {each.new_name or each.name for each in staged if each.status in "AR"}
        gone = {name: each for name, each in unstaged.items() if name not in added}
        for each in staged:
            if each.status in "DR":
                later = unstaged.get(each.new_name)
                gone[each.name] = each._replace(new_name=later.new_name) if later else each
        files = {name: _file_removal(each) for name, each in gone.items()}
        for folder, members in _by_folder(gone.values()).items():
            if not os.path.lexists(paths.resolve(self._root, folder)):
                files[folder] = _folder_removal(folder, members, len(members))
        versions = changes.indexed_manifests(self._root) | {each.name: each.old_id for each in staged}
        scripts = {
            (name, script): removal
            for name, old_id in versions.items()
            if old_id and name not in added and is_manifest(last_name(name))
            if not changes.is_object(now := changes.saved_bytes(self._root, name), old_id)
            for script, removal in _scripts_lost(name, self._bytes(old_id), now).items()
        }
        if since is None:
            return files, scripts
        recent = self._recent(base) if files or scripts else []
        deleted, edited = _deletions(recent), self._script_removals(recent, scripts)
        for name, removal in files.items():
            commit = deleted[name][0].commit if name in deleted and name not in unstaged else ""
            files[name] = removal._replace(commit=commit, since=since)
        for script, removal in scripts.items():
            scripts[script] = removal._replace(commit=edited.get(script, removal).commit, since=since)
        return files, scripts

    def removed_ever(
        self, questions: Questions, recent: dict[str, Removal]
    ) -> tuple[dict[str, Removal], dict[Script, Removal]]:
        if git_answer(self._root, "rev-parse", "--is-shallow-repository") == "true":
            self.gaps.add(_SHALLOW)
        if self._is_partial:
            self.gaps.add(_NO_CONTENTS)
        names = sorted({*questions.paths, *(manifest for manifest, _ in questions.scripts)})
        lists_all = len(names) > _MOST_PATHSPECS
        logged = self._log("HEAD", names=() if lists_all else names) if names else []
        deleted = _deletions(logged)
        renames = _EXACT_RENAMES if self._is_partial else _RENAMES
        with closing(_Renames(self._root, renames)) as moves:
            files = {
                name: moves.removal(name, deleted[name]) for name in questions.paths.keys() & deleted.keys()
            }
            unfinished = {each.commit for each in files.values() if self._is_gone(each.successor)}
            if unfinished and not lists_all:
                oldest = next(each.commit for each in reversed(logged) if each.commit in unfinished)
                deleted = _deletions(self._log("--diff-filter=D", "HEAD", f"^{oldest}"))
            for name, removal in files.items():
                seen = {name}
                while self._is_gone(step := removal.successor):
                    later = recent.get(step) or moves.removal(step, deleted.get(step, []))
                    removal = _then(removal, Removal() if step in seen else later)
                    seen.add(step)
                files[name] = removal
        if moves.has_failed:
            self.gaps.add(_UNREADABLE)
        scripts = self._script_removals(logged, questions.scripts)
        refilled = _refilled_folders(logged)
        for name, removal in files.items():
            texts = self._texts_before(removal.commit, questions.paths[name])
            files[name] = removal._replace(texts=texts, comes_and_goes=name in refilled)
        return files, scripts

    def _texts_before(self, commit: str, names: Iterable[str]) -> dict[str, str]:
        versions = {name: self._bytes(f"{commit}^:{name}") for name in names}
        return {name: content.decode(data).text for name, data in versions.items() if data}

    def _script_removals(self, logged: list[Change], wanted: Iterable[Script]) -> dict[Script, Removal]:
        """Reads each manifest's versions from the newest back, until all that is wanted of it is found."""
        pending: dict[str, set[str]] = {}
        for manifest, script in wanted:
            pending.setdefault(manifest, set()).add(script)
        found: dict[Script, Removal] = {}
        newer: dict[str, list[Change]] = {}
        for change in logged:
            if not (scripts := pending.get(change.name)):
                continue
            old = self._bytes(change.old_id) or b""
            if any(os.fsencode(script) in old for script in scripts):
                lost = _scripts_lost(change.name, old, self._bytes(change.new_id))
                for script in scripts & lost.keys():
                    removal = self._follow_script(lost[script], newer.get(change.name, []))
                    found[change.name, script] = removal._replace(commit=change.commit)
                    scripts.remove(script)
            newer.setdefault(change.name, []).append(change)
        return found

    def _follow_script(self, removal: Removal, newer: list[Change]) -> Removal:
        for change in reversed(newer):
            if removal.successor:
                lost = _scripts_lost(change.name, self._bytes(change.old_id), self._bytes(change.new_id))
                removal = lost.get(removal.successor, removal)
        return removal

    def _bytes(self, object_id: str) -> bytes | None:
        data = None if self._lacks_objects else changes.stored_bytes(self._blobs, object_id)
        if data is None and self._is_partial:
            self._lacks_objects = True
            self.gaps.add(_NO_CONTENTS)
        return data

    def _staged(self, base: str) -> list[Change]:
        for renames in (_RENAMES, _EXACT_RENAMES):
            try:
                return changes.staged_changes(self._root, base, renames)
            except RefusalError as refusal:
                # Only likeness needs the files' contents.
                self.gaps.add(_NO_CONTENTS if self._is_partial else _UNREADABLE)
                reason = str(refusal).partition("\n")[0]
        raise RefusalError(f"git could not read commit {base[:10]}, and nothing was fetched: {reason}")

    def _recent(self, base: str) -> list[Change]:
        try:
            return changes.logged_changes(self._root, f"--max-count={_RECENT_COMMITS}", "HEAD", f"^{base}")
        except RefusalError:
            return []

    def _log(self, *options: str, names: Iterable[str] = ()) -> list[Change]:
        try:
            return changes.logged_changes(self._root, *options, names=names)
        except RefusalError as refusal:
            if not self._is_partial:
                reason = str(refusal).partition("\n")[0]
                raise RefusalError(f"git could not read the history of {self._root}: {reason}") from refusal
            self.gaps.add(_NO_TREES)
            return []

    @cached_property
    def _is_partial(self) -> bool:
        keys = r"^(remote\..*\.promisor|extensions\.partialclone)$"
        return bool(git_answer(self._root, "config", "--get-regexp", keys))

    def _is_gone(self, name: str) -> bool:
        if not name or os.path.lexists(paths.resolve(self._root, name)):
            return False
        return name not in self._left_out

    @cached_property
    def _left_out(self) -> set[str]:
        """The files and folders that only a sparse checkout lacks."""
        return {each for name in left_out_files(self._root).sparse for each in (name, *_folders_above(name))}


class _Renames:
    """Finding renames is slow, so it is done only in the commits that deleted something asked about."""

    def __init__(self, root: str, renames: str) -> None:
        self._diffs = CommitDiffs(root, "-r", "-m", "--diff-filter=R", renames, *changes.RAW)
        self.has_failed = False
        self._by_commit: dict[str, dict[str, Change]] = {}

    def removal(self, name: str, deletions: list[Change]) -> Removal:
        if not deletions:
            return Removal()
        commit = deletions[0].commit
        if commit not in self._by_commit:
            records = self._diffs.records(commit)
            self.has_failed |= records is None
            self._by_commit[commit] = {each.name: each for each in changes.parse_changes(records or ())}
        last = [self._by_commit[commit].get(each.name, each) for each in deletions if each.commit == commit]
        if last[0].name == name:
            return _file_removal(last[0])._replace(commit=commit)
        return _folder_removal(name, last, len({each.name for each in deletions}))._replace(commit=commit)

    def close(self) -> None:
        self._diffs.close()


def _deletions(logged: list[Change]) -> dict[str, list[Change]]:
    """By file and by folder, the newest first."""
    deleted = [each for each in logged if each.status == "D"]
    return _by_folder(deleted) | {each.name: [each] for each in reversed(deleted)}


def _refilled_folders(logged: list[Change]) -> set[str]:
    held: dict[str, set[str]] = {}
    emptied: dict[str, str] = {}
    refilled = set()
    for change in reversed(logged):
        for folder in _folders_above(change.name) if change.status in "AD" else ():
            names = held.setdefault(folder, set())
            if change.status == "A":
                if emptied.pop(folder, change.commit) != change.commit:
                    refilled.add(folder)
                names.add(change.name)
            elif change.name in names:
                names.remove(change.name)
                if not names:
                    emptied[folder] = change.commit
    return refilled


def _by_folder(removed: Iterable[Change]) -> dict[str, list[Change]]:
    folders: dict[str, list[Change]] = {}
    for change in removed:
        for folder in _folders_above(change.name):
            folders.setdefault(folder, []).append(change)
    return folders


def _folders_above(name: str) -> Iterator[str]:
    while name := name.rpartition("/")[0]:
        yield name


def _file_removal(change: Change) -> Removal:
    keeps_name = last_name(change.name) == last_name(change.new_name)
    # To git, any two empty files are a rename.
    if not change.new_name or (changes.is_object(b"", change.old_id) and not keeps_name):
        return Removal()
    return Removal(successor=change.new_name, is_certain=keeps_name or change.similarity >= _SURE_SIMILARITY)


def _folder_removal(folder: str, last: list[Change], ever_held: int) -> Removal:
    """It has moved if most of the files that it held at the end kept their places in another folder."""
    tails = ((each.new_name, each.name[len(folder) :]) for each in last)
    places = Counter(new.removesuffix(tail) for new, tail in tails if new.endswith(tail))
    for place, count in places.most_common(1):
        if count * 2 > len(last):
            return Removal(successor=place, is_certain=len(places) == 1 and count * 2 > ever_held)
    return Removal()


def _then(first: Removal, second: Removal) -> Removal:
    return first._replace(successor=second.successor, is_certain=first.is_certain and second.is_certain)


def _scripts_lost(name: str, old: bytes | None, new: bytes | None) -> dict[str, Removal]:
    """A script was renamed if one new name runs the very same."""
    if old is None or new is None:
        return {}
    before, after = (parse_manifest(last_name(name), content.decode(each).text) for each in (old, new))
    if new and not after.is_legible:
        return {}
    lost = {}
    for script in before.scripts.keys() - after.scripts.keys():
        body = before.scripts[script]
        heirs = [each for each, runs in after.scripts.items() if runs == body and each not in before.scripts]
        lost[script] = Removal("", heirs[0], True) if body and len(heirs) == 1 else Removal()
    return lost
