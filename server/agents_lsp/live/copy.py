"""A throw-away copy of what an agent reads, in which it can be run without harm.

Each file lies at its own absolute path below the copy's root, so the project, the folders above it and the
home keep their places, and taking the root out of a text gives the real paths back.
"""

import glob
import html
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from agents_lsp.model.prompt import withheld
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.secrets import is_settings, shown_text
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Disk, Kind

BREAK = "qZ7q"
"""Put inside a word or a sign so that the agent does not act on it. It is taken out of all that is shown."""
_MOST_FOLLOWED = 2000
# A drive's letter may follow `$1` or `$ARGUMENTS` directly.
_VARIABLE = regex(r"\$\{\w+\}|\$\d+|\$(?:ARGUMENTS|\w+)(?:\[\d+\])?|\{\{args\}\}")
_REF = regex(rf"(@\{{?[\"']?)((?:{_VARIABLE.pattern}|\\ |[^\s\"'`}}])+)")
_AFTER_PATH = regex(r"[.,;:!?)\]*_>]*(?:#.*)?\Z")


class Copy:
    def __init__(self, snap: Snapshot, start: str, root: str, defuse: Callable[[str, str], str]) -> None:
        self.snap, self.start, self.root = snap, start, root
        self.folders: list[str] = []
        """Those in which an agent may look for a project's settings, as real paths."""
        self.texts: dict[str, str] = {}
        """Of the files that were copied, by real path."""
        self.replaced: set[str] = set()
        """The files that a guard has rewritten or removed."""
        self.notes: list[str] = []
        """What a guard had to leave out, as sentences."""
        self._defuse = defuse
        self._placed: dict[str, str] = {}
        self._barred: list[str] = []
        self._respelled: dict[str, str] = {}
        self._followed = 0

    def moved(self, path: str) -> str:
        drive, rest = os.path.splitdrive(os.path.normpath(path))
        return os.path.normpath(self.root + os.sep + re.sub(r"\W", "", drive) + rest)

    def restored(self, text: str) -> str:
        """A text from the agent, as it would be outside the copy."""
        for ref in sorted(self._respelled, key=len, reverse=True):
            text = text.replace(ref, self._respelled[ref])
        drive = os.path.splitdrive(self.start)[0]
        inside = self.moved(drive + os.sep)
        # Agents also write paths with `/` or doubled `\\`, and make folder names of them.
        for spell in (
            str,
            _with_slashes,
            _escaped,
            html.escape,
            lambda path: re.sub(r"[^A-Za-z0-9]", "-", path),
        ):
            text = text.replace(spell(inside), spell(drive))
        return text.replace(BREAK, "")

    def place(self, path: str) -> str:
        """Makes the folders and links that lead to `path`, and returns its real path. No link leads out."""
        if path not in self._placed:
            above, name = os.path.split(path)
            real = self._placed[path] = paths.child(self.folder(above), name) if name else path
            if os.path.islink(real) and not os.path.lexists(self.moved(real)):
                target = os.path.realpath(real)
                os.symlink(self.moved(target), self.moved(real), os.path.isdir(target))
            if os.path.islink(real):
                self._placed[path] = self.place(os.path.realpath(real))
        return self._placed[path]

    def folder(self, path: str) -> str:
        is_new = path not in self._placed
        real = self.place(path)
        if is_new or not os.path.isdir(self.moved(real)):
            os.makedirs(self.moved(real), exist_ok=True)
        return real

    def add(self, *wanted: str, is_expected: bool = True) -> None:
        """Files with their text, and what their refs lead to. A secret one is never opened.

        Only files that may well be sent are searched for credentials, which takes time. All output is.
        """
        pending = [*wanted]
        while pending:
            path = pending.pop()
            if self.snap.is_remote(path) or not os.path.lexists(path) or ".git" in path.lower().split(os.sep):
                continue
            kind, real = self.snap.entry(path).kind, self.place(path)
            if ".git" in real.lower().split(os.sep) or any(
                paths.is_within(real, each) for each in self._barred
            ):
                continue
            if kind is Kind.FOLDER:
                self.folder(real)
            elif kind is Kind.FILE and (real not in self.texts or self.snap.is_secret(path)):
                pending += self._copy(path, real, is_expected)

    def add_name(self, path: str) -> None:
        """An empty file, for a listing."""
        if not os.path.lexists(there := self.moved(self.place(path))):
            Path(there).touch()

    def write(self, path: str, text: str) -> None:
        """In place of whatever is there. A link is replaced, not followed."""
        above, name = os.path.split(path)
        there = self.moved(paths.child(self.folder(above), name))
        self._remove(there)
        Path(there).write_bytes(text.encode(errors="surrogateescape"))

    def remove(self, folders: Iterable[str], patterns: Iterable[str]) -> None:
        """What the globs find from each of these folders, through links too. It is never copied again."""
        names = [*patterns]
        for folder, name in [(folder, name) for folder in folders for name in names]:
            for path in _found(folder, name):
                self._barred.append(real := os.path.realpath(path))
                self._remove(self.moved(real))
            for there in _found(self.moved(folder), name):
                self._remove(there)

    def confined(self, text: str, folder: str) -> str:
        """With each ref that would lead out of the copy, from `folder` or the start, turned into it."""

        def turned(ref: re.Match[str]) -> str:
            # A variable in a definition may be filled with nothing, or with the folder.
            spellings = dict.fromkeys(_VARIABLE.sub(value, ref[2]) for value in ("", "."))
            if len(spellings) > 1:
                spellings = dict.fromkeys(each for each in spellings if self._names_a_file(each, folder))
            there = next(filter(None, (self.way_in(each, folder) for each in spellings)), None)
            if there is None:
                return ref[0]
            respelled = ref[1] + _with_slashes(there).replace(" ", "\\ ")
            self._respelled[respelled] = ref[0]
            return respelled

        return _REF.sub(turned, text) if "@" in text else text

    def way_in(self, spelling: str, folder: str) -> str | None:
        """For a path that would lead to something outside the copy, the place in it that stands for that."""
        if not paths.is_absolute(spelling):
            ways = self._ways(spelling, folder)
            return next((self.moved(real) for real, there in ways if self._is_out(there)), None)
        top = os.path.join(*Path(os.path.normpath(spelling)).parts[:2])
        return self.moved(spelling) if paths.is_network(spelling) or os.path.lexists(top) else None

    def _names_a_file(self, spelling: str, folder: str) -> bool:
        places = (each for way in self._ways(spelling, folder) for path in way for each in _readings(path))
        return any(paths.is_network(each) or os.path.isfile(each) for each in places)

    def _is_out(self, there: str) -> bool:
        return not paths.is_within(there, self.root) and any(map(os.path.lexists, _readings(there)))

    def _ways(self, spelling: str, folder: str) -> Iterator[tuple[str, str]]:
        """Where a ref may lead on the machine, and where it then does from the copy."""
        home = self.snap.inputs.home
        bases, name = (
            ((home,), spelling[2:]) if spelling.startswith("~/") else ((folder, self.start), spelling)
        )
        for base in dict.fromkeys(bases):
            yield paths.resolve(base, name), paths.resolve(self.moved(base), name)

    def _copy(self, path: str, real: str, is_expected: bool) -> list[str]:
        """Returns what the file's refs lead to."""
        content = self.snap.read(path)
        if content.fault and not content.was_read:
            text = withheld(content.fault.cause)
        elif content.fault:
            text = Disk().read(real).decode(errors="surrogateescape")
        else:
            text = content.verbatim
        text = self.texts[real] = shown_text(path, text) if is_expected or is_settings(path) else text
        safe = self._defuse(path, self.confined(text, paths.parent(path)))
        Path(self.moved(real)).write_bytes(safe.encode(errors="surrogateescape"))
        return self.targets(text, paths.parent(path))

    def targets(self, text: str, folder: str) -> list[str]:
        """The files that any agent could take the refs in a text for."""
        if "@" not in text or self._followed > _MOST_FOLLOWED:
            return []
        spellings = {each for ref in _REF.finditer(text) for each in (ref[2], _VARIABLE.sub("", ref[2]))}
        ways = (way for each in sorted(spellings) for way in self._ways(each, folder))
        targets = (each for target, _ in ways for each in _readings(target) if not paths.is_network(each))
        found = [each for each in dict.fromkeys(targets) if os.path.isfile(each)]
        self._followed += len(found)
        return found

    def _remove(self, there: str) -> None:
        if not os.path.lexists(there):
            return
        real = self.restored(paths.child(os.path.realpath(os.path.dirname(there)), os.path.basename(there)))
        self.replaced.update([real, *(each for each in self.texts if paths.is_within(each, real))])
        (shutil.rmtree if os.path.isdir(there) and not os.path.islink(there) else os.unlink)(there)


def _found(folder: str, pattern: str) -> list[str]:
    return glob.glob(os.path.join(glob.escape(folder), pattern), include_hidden=True)


def _readings(path: str) -> set[str]:
    """Agents differ on where a ref ends."""
    plain = path.replace("\\ ", " ")
    return {plain, _AFTER_PATH.sub("", plain)}


def _with_slashes(path: str) -> str:
    return path.replace(os.sep, "/")


def _escaped(path: str) -> str:
    return path.replace("\\", "\\\\")
