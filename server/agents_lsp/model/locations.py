"""Where a host looks for its sources."""

from enum import Enum
from typing import NamedTuple

from agents_lsp.model.sources import SourceKind

GIT_MARKERS = (".git",)


class Search(Enum):
    """The folders in which a host looks when it starts."""

    START = "the start folder"
    PROJECT = "from the nearest folder that holds a marker down to the start folder"
    ANCESTORS = "from the root of the disk down to the start folder"


class Location(NamedTuple):
    """One row of a host's table: where it looks for one kind of source."""

    kind: SourceKind
    names: tuple[str, ...]
    """Paths from a searched folder, in the order of loading. `*` is any one name, and `**` any folders."""
    search: Search
    home_names: tuple[str, ...] = ()
    """The same from the host's home folder."""
    first_only: bool = False
    """The first name that exists hides the others."""
    on_read: bool = False
    """A folder below the start is searched too, once the model reads a file there."""
    markers: tuple[str, ...] = GIT_MARKERS
    """What ends a search of the project."""
