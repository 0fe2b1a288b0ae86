"""Carrying an agent's settings into the copy: only the keys that are known to affect loading and no more."""

import glob
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from agents_lsp.hosts.settings import SettingsFile, Syntax
from agents_lsp.live.copy import Copy
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError

_MAC_PROFILES = "/Library/Managed Preferences"
_BROKEN = "[agents-lsp: this file does not parse"


def keep(copy: Copy, file: SettingsFile, keys: Iterable[str], syntax: Syntax = Syntax.JSON) -> None:
    """A key has dots between its levels, and `*` stands for any name. A broken file stays broken."""
    if file.error:
        copy.write(file.path, _BROKEN)
    elif copy.snap.is_file(file.path):
        write(copy, file.path, with_moved_paths(copy, picked(file.values, keys)), syntax)


def write(copy: Copy, path: str, values: Mapping[str, Any], syntax: Syntax = Syntax.JSON) -> None:
    if syntax is Syntax.TOML:
        import tomli_w

        copy.write(path, tomli_w.dumps(values))
    else:
        copy.write(path, json.dumps(values, indent=2))


def picked(values: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """In the file's own order, which some settings go by."""
    levels = [key.partition(".") for key in keys]
    kept = {}
    for name, value in values.items():
        below = [rest for first, _, rest in levels if first in (name, "*")]
        if "" in below:
            kept[name] = value
        elif below and isinstance(value, dict):
            kept[name] = picked(value, below)
    return kept


def with_moved_paths(copy: Copy, value: Any) -> Any:
    """Absolute paths, as values and as keys, lead into the copy. What they name is not copied here."""
    if isinstance(value, dict):
        return {with_moved_paths(copy, key): with_moved_paths(copy, each) for key, each in value.items()}
    if isinstance(value, list):
        return [with_moved_paths(copy, each) for each in value]
    if not isinstance(value, str) or "\n" in value:
        return value
    return copy.moved(value) if paths.is_absolute(value) else copy.way_in(value, copy.snap.root) or value


def mac_profiles(domain: str) -> Iterator[SettingsFile]:
    """What device management has installed on a Mac, for the machine or for any user."""
    for path in glob.glob(os.path.join(glob.escape(_MAC_PROFILES), "**", f"{domain}.plist"), recursive=True):
        import plistlib
        from xml.parsers.expat import ExpatError

        try:
            with open(path, "rb") as file:
                yield SettingsFile(path, dict(plistlib.load(file)))
        except (OSError, ValueError, TypeError, ExpatError):
            yield SettingsFile(path, error="it is no readable property list")


def refuse_if_unreadable(title: str, file: SettingsFile) -> None:
    if file.error:
        raise RefusalError(
            f"{title} was not run, as it would obey {file.path}, which cannot be checked: {file.error}."
        )


def refuse_if_set(copy: Copy, title: str, files: Iterable[SettingsFile], keys: Sequence[str]) -> None:
    """For an administrator's files, which the agent reads from their real place whatever we do."""
    for file in files:
        if key := next((key for key in keys if file.get(*key.split("."))), None):
            raise RefusalError(
                f"{title} was not run, as it would obey {code(key)} in {copy.snap.label(file.path)}, "
                "which could start a program or send a request."
            )
