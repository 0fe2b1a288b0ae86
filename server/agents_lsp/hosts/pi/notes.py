"""Notes on Pi's prompt: about trust, settings, packages and older releases."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from agents_lsp.hosts.pi.context import PROMPT_FILES
from agents_lsp.hosts.pi.resources.model import ResourceType
from agents_lsp.hosts.pi.resources.packages import lists_resources
from agents_lsp.hosts.pi.resources.resolve import package_caveats, package_folders, project_resources
from agents_lsp.hosts.pi.settings import (
    PROJECT_FOLDER,
    agent_folder,
    is_trusted,
    project_settings,
    trust_decision,
    user_settings,
)
from agents_lsp.hosts.pi.wording import wording_of
from agents_lsp.model.sources import Load, Why
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.tree import json_object

_EMPTY_OBJECT = re.compile(r"\s*\{\s*\}\s*")


def settings_notes(snap: Snapshot, start: str) -> Iterator[str]:
    """None of these costs exactness."""
    if snap.reach is Reach.MACHINE and trust_decision(snap, start) is None and _needs_trust(snap, start):
        yield (
            "This is the prompt once the project is trusted. Pi has no decision on that yet: it will ask, "
            "and with `--print` it leaves out the project's settings, skills, extensions and prompt files."
        )
    project = [paths.child(start, PROJECT_FOLDER)] if is_trusted(snap, start) else []
    for folder in (agent_folder(snap), *project):
        if _is_broken(snap, path := paths.child(folder, "settings.json")):
            yield f"Pi disregards {snap.label(path)}, as it is not an object in strict JSON."


def settings_caveats(snap: Snapshot, start: str) -> Iterator[str]:
    path = paths.child(agent_folder(snap), "trust.json")
    decisions = json_object(snap, path).values()
    if _is_broken(snap, path) or not all(each is None or isinstance(each, bool) for each in decisions):
        yield f"Pi refuses {snap.label(path)}, which must map folders to true or false in strict JSON."
    named = snap.inputs.environ.get("PI_CODING_AGENT_DIR")
    if named and start != snap.root and not os.path.isabs(named) and not named.startswith("~"):
        yield "`PI_CODING_AGENT_DIR` is read from the repository's root here, but by Pi from where it starts."
    yield from package_caveats(snap, start)


def _needs_trust(snap: Snapshot, start: str) -> bool:
    names = snap.names(paths.child(start, PROJECT_FOLDER))
    return (
        any(name in names for name in (*PROMPT_FILES.values(), "mcp.json"))
        or bool(project_settings(snap, start))
        or any(project_resources(snap, start, wanted) for wanted in ResourceType)
    )


def _is_broken(snap: Snapshot, path: str) -> bool:
    text = snap.read(path).text
    return bool(text) and not json_object(snap, path) and not _EMPTY_OBJECT.fullmatch(text)


def release_caveats(snap: Snapshot, load: Load) -> Iterator[str]:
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
