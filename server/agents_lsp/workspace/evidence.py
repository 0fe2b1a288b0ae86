"""What git shows was removed, as plain data. Names start at the root and are `/`-separated."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

Script = tuple[str, str]
"""A manifest's name, and a script's."""


class Removal(NamedTuple):
    commit: str = ""
    """Empty if it is not committed, or if the commit was not looked for."""
    successor: str = ""
    """The name that it has today, after any further renames."""
    is_certain: bool = False
    """Whether the successor is plainly the same thing, and not only a similar one."""
    since: str = ""
    """The revision of `--since` as the user wrote it, if the removal came after it."""
    texts: Mapping[str, str] | None = None
    """What the files that name it said just before, if they were there. None if that was not read."""
    comes_and_goes: bool = False
    """A folder that was empty before, and filled again. Git holds no empty folder."""


class Questions(NamedTuple):
    """What the instructions name and the working tree lacks."""

    paths: Mapping[str, frozenset[str]]
    """Each with the files that name it."""
    scripts: frozenset[Script]


class Evidence(NamedTuple):
    paths: Mapping[str, Removal]
    """Files and folders."""
    scripts: Mapping[Script, Removal]
    last_names: frozenset[str]
    """The scripts' names and the paths' last segments. A text with none of them need not be parsed."""
    is_complete: bool = False
    """Whether all of the history was read."""
    gaps: tuple[str, ...] = ()
    """Sentences on what this clone could not show."""
    tracked: Sequence[str] = ()
    """All that git tracks, if `paths` has any: a mention may mean another file of that name."""
