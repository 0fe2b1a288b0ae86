"""Where an older Pi loads other things than the release that is modelled."""

from collections.abc import Callable, Iterator
from typing import Any

from agents_lsp.hosts.model import Load, Why
from agents_lsp.hosts.pi.resources.packages import lists_resources
from agents_lsp.hosts.pi.resources.resolve import package_folders
from agents_lsp.hosts.pi.settings import project_settings, user_settings
from agents_lsp.hosts.pi.wording import wording_of
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object


def release_doubts(snap: Snapshot, load: Load) -> Iterator[str]:
    """Only for a change that this start depends on."""
    installed = wording_of(snap).release
    for release, matters, behaviour in _CHANGES:
        if installed and installed < release and matters(snap, load):
            yield f"The installed Pi is older than {'.'.join(map(str, release))}, and so {behaviour}."


def _lists(snap: Snapshot, load: Load, *keys: str) -> list[list[Any]]:
    both = (user_settings(snap), project_settings(snap, load.start))
    return [each[key] for each in both for key in keys if isinstance(each.get(key), list)]


def _adjusts_tools(snap: Snapshot, load: Load) -> bool:
    lists = _lists(snap, load, "defaultTools")
    return lists[1:] == [[]] or any(str(name).startswith(("+", "-")) for each in lists for name in each)


def _has_home_pattern(snap: Snapshot, load: Load) -> bool:
    lists = _lists(snap, load, "skills", "extensions")
    return any(str(entry).startswith(("!~", "+~", "-~")) for each in lists for entry in each)


def _has_bare_manifest(snap: Snapshot, load: Load) -> bool:
    return any(
        "pi" in json_object(snap, paths.child(root, "package.json")) and not lists_resources(snap, root)
        for root in package_folders(snap, load.start)
    )


def _has_twins(snap: Snapshot, load: Load) -> bool:
    return any(skip.why is Why.ALREADY_SENT for skip in load.skipped)


_CHANGES: tuple[tuple[tuple[int, ...], Callable[[Snapshot, Load], bool], str], ...] = (
    ((0, 99), _adjusts_tools, "takes the last `defaultTools` as a plain list of names, with no `+` or `-`"),
    ((1, 2), _has_home_pattern, "does not expand `~` in the patterns of its settings"),
    ((1, 5), _has_bare_manifest, "loads nothing from a package whose `pi` key lists no resources"),
    ((1, 10), _has_twins, "sends an instruction file once for each link to it"),
)
