"""Notes on Pi's prompt: about trust, settings, packages and older releases."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from agents_lsp.hosts.base import Load
from agents_lsp.hosts.pi.builtins import EXTENSION_OF_TOOL, mcp_servers
from agents_lsp.hosts.pi.context import PROMPT_FILES
from agents_lsp.hosts.pi.resources.model import Listing, Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.patterns import expand_glob, is_glob, is_override
from agents_lsp.hosts.pi.resources.resolve import (
    package_caveats,
    package_folders,
    project_resources,
    resources,
)
from agents_lsp.hosts.pi.resources.scan import lists_resources, manifest_entries
from agents_lsp.hosts.pi.settings import (
    PROJECT_FOLDER,
    agent_folder,
    own_folders,
    project_settings,
    trust_decision,
    user_settings,
)
from agents_lsp.hosts.pi.wording import wording_of
from agents_lsp.hosts.settings import Syntax, read_settings
from agents_lsp.model.sources import Why
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import Kind
from agents_lsp.workspace.tree import json_object

SEE_LIVE = "`render --live` shows what Pi really sends."
_PROMPT_NAMES = [name for location in PROMPT_FILES for name in location.home_names]


def builtin_caveats(snap: Snapshot, start: str, active_builtins: Iterable[str]) -> Iterator[str]:
    """What Pi itself may send that is not rendered."""
    if servers := mcp_servers(snap, start):
        yield f"Not shown: what MCP adds for {listed([*map(code, servers)])}, which only the server can tell."
    for name in active_builtins:
        if name in EXTENSION_OF_TOOL:
            yield f"Pi words {code(name)} by the other tools that it has. {SEE_LIVE}"
    for path in (paths.child(folder, name) for folder in own_folders(snap, start) for name in _PROMPT_NAMES):
        if (kind := snap.entry(path).kind) in (Kind.FOLDER, Kind.SPECIAL):
            yield f"Not shown: what Pi makes of {snap.label(path)}, which is {kind.value}."


def settings_notes(snap: Snapshot, start: str) -> Iterator[str]:
    """The prompt is exact in spite of these. A caveat, in contrast, makes it inexact."""
    if snap.reach is Reach.MACHINE and trust_decision(snap, start) is None and _needs_trust(snap, start):
        yield (
            "This is the prompt once the project is trusted. Pi has no decision on that yet: it will ask, "
            "and with `--print` it leaves out the project's settings, skills, extensions and prompt files."
        )
    for folder in own_folders(snap, start):
        path, _, error = read_settings(snap, paths.child(folder, "settings.json"), Syntax.JSON)
        if error:
            yield f"Pi disregards {snap.label(path)}, as {error}."
    for wanted in ResourceType:
        yield from missing_notes(snap, resources(snap, start, wanted))
    for package in package_folders(snap, start):
        yield from manifest_notes(snap, package)


def missing_notes(snap: Snapshot, entries: Iterable[Resource]) -> Iterator[str]:
    """Pi passes over these without a word. A package that it has yet to install is a caveat."""
    for entry in entries:
        listing = entry.listing
        if entry.presence is Presence.MISSING and listing and listing.text != entry.package:
            yield _names_nothing(snap, listing)


def manifest_notes(snap: Snapshot, package: str) -> Iterator[str]:
    path, _, error = read_settings(snap, paths.child(package, "package.json"), Syntax.JSON)
    if error:
        yield f"Pi disregards {snap.label(path)}, as {error}."
    for wanted in ResourceType if snap.reach is Reach.MACHINE else ():
        for each in manifest_entries(snap, package, wanted.value) or ():
            if (
                is_glob(each.text)
                and not is_override(each.text)
                and not expand_glob(snap, each.text, package)
            ):
                yield _names_nothing(snap, each)


def _names_nothing(snap: Snapshot, listing: Listing) -> str:
    name = json_object(snap, listing.file).get("name") if listing.keys[0] == "pi" else None
    owner = f" (the package {code(name)})" if isinstance(name, str) else ""
    return (
        f"{snap.label(listing.file)}{owner} lists {code(listing.text)}, which is not there, "
        "so Pi loads nothing for it. It may need to be built."
    )


def settings_caveats(snap: Snapshot, start: str) -> Iterator[str]:
    path, decisions, error = read_settings(snap, paths.child(agent_folder(snap), "trust.json"), Syntax.JSON)
    if error or not all(each is None or isinstance(each, bool) for each in decisions.values()):
        yield f"Pi refuses {snap.label(path)}, which must map folders to true or false in strict JSON."
    named = snap.inputs.environ.get("PI_CODING_AGENT_DIR")
    if named and start != snap.root and not paths.is_absolute(named) and not named.startswith("~"):
        yield "`PI_CODING_AGENT_DIR` is read from the repository's root here, but by Pi from where it starts."
    yield from package_caveats(snap, start)


def _needs_trust(snap: Snapshot, start: str) -> bool:
    names = snap.names(paths.child(start, PROJECT_FOLDER))
    return (
        any(name in names for name in (*_PROMPT_NAMES, "mcp.json"))
        or bool(project_settings(snap, start))
        or any(project_resources(snap, start, wanted) for wanted in ResourceType)
    )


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
