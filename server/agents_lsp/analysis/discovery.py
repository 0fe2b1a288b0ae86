"""Which repository a path belongs to, and which of its folders have instruction files."""

import os
from itertools import pairwise

from agents_lsp.hosts.base import first_segments
from agents_lsp.hosts.registry import HOSTS, MARKER_NAMES, enabled_hosts, home_file_owner
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import CONFIG_NAME, Inputs, Reach, Snapshot
from agents_lsp.workspace.storage import Kind
from agents_lsp.workspace.tree import folders_holding, git_root, tree

_HOST_FOLDERS = frozenset(host.folder_name for host in HOSTS.values())
_SETTINGS_PLACES = _HOST_FOLDERS.union(*(host.settings_format.project_names for host in HOSTS.values()))
_RULE_FOLDERS = frozenset(
    tuple(name.split("/")[:2])
    for host in HOSTS.values()
    for location in host.locations
    for name in location.names
    if "**" in name
)


def open_snapshot(
    path: str,
    inputs: Inputs,
    *,
    workspace: str | None = None,
    reach: Reach = Reach.SHARED,
    tracked: bool = False,
) -> Snapshot:
    """A snapshot for a file or folder. Without git, the repository is `workspace`, else the path itself."""
    is_folder = os.path.isdir(path)
    folder = os.path.realpath(path if is_folder else os.path.dirname(path))
    alone = inputs._replace(only=paths.child(folder, os.path.basename(path)))
    if not is_folder and home_file_owner(Snapshot(folder, inputs), path):
        return Snapshot(folder, alone, Reach.MACHINE, tracked=tracked)
    root = git_root(folder)
    if root is None and workspace and paths.is_within(folder, os.path.realpath(workspace)):
        root = os.path.realpath(workspace)
    if root is None and not is_folder:
        return lone_snapshot(path, inputs, reach, tracked=tracked)
    return Snapshot(root or folder, inputs, reach, tracked=tracked)


def lone_snapshot(
    path: str, inputs: Inputs, reach: Reach = Reach.SHARED, *, tracked: bool = False
) -> Snapshot:
    """For a file that belongs to no repository. Its folder is not searched."""
    folder = os.path.realpath(os.path.dirname(path))
    alone = inputs._replace(only=paths.child(folder, os.path.basename(path)))
    return Snapshot(project_folder(folder), alone, reach, tracked=tracked)


def read_path(start: str, path: str) -> str:
    """A file for `RenderOptions.read_files`: spelled from the real start folder, with later links kept."""
    if os.path.isdir(path):
        raise RefusalError(f"{path} is a folder. Name a file in it, which need not exist yet.")
    for folder in reversed([*paths.ancestors(paths.parent(path))]):
        if paths.is_within(real := os.path.realpath(folder), start):
            return paths.resolve(real, os.path.relpath(path, folder))
    return path


def inner_repositories(snap: Snapshot) -> tuple[str, ...]:
    """A plain folder of clones stands for all of them. A repository's submodules are not its own files."""
    return () if ".git" in snap.names(snap.root) else tree(snap).nested_repositories


def is_project(folder: str) -> bool:
    """Whether a folder without git shows that it is the top of a project."""
    return any(
        os.path.lexists(paths.child(folder, name)) for name in (CONFIG_NAME, *MARKER_NAMES - _HOST_FOLDERS)
    )


def project_folder(folder: str) -> str:
    """Where a host starts for the files in `folder`: `x/.claude/rules` belongs to `x`."""
    if os.sep + "." not in folder:
        return folder
    for each in paths.ancestors(folder):
        name = os.path.basename(each)
        if name in _HOST_FOLDERS and (
            each == folder or (name, paths.segments(folder, each)[0]) in _RULE_FOLDERS
        ):
            return os.path.dirname(each)
    return folder


def invoked_from(snap: Snapshot, path: str) -> tuple[str, ...]:
    """For a command or a skill, the folders from which its refs may start: its project's first."""
    way = paths.segments(path, snap.root)
    for at, (outer, inner) in enumerate(pairwise(way[:-1])):
        if (outer in _HOST_FOLDERS or outer == ".agents") and inner in ("commands", "prompts", "skills"):
            project = os.path.join(snap.root, *way[:at])
            return (project, paths.parent(path)) if inner == "skills" else (project,)
    return ()


def is_in_skill(snap: Snapshot, folder: str) -> bool:
    """A skill's files are its own material, whatever their names. Nobody starts an agent among them."""
    skills = folder.find(f"{os.sep}skills{os.sep}", len(snap.root))
    if skills < 0:
        skills = folder.find(f"{os.sep}skill{os.sep}", len(snap.root))
    return skills >= 0 and any(
        "SKILL.md" in snap.names(each) for each in paths.ancestors(folder, snap.root) if len(each) > skills
    )


@compared_query
def start_folders(snap: Snapshot) -> tuple[str, ...]:
    configs = (config_for(snap, folder) for folder in folders_holding(snap, frozenset([CONFIG_NAME])))
    # Most folders show no sign of a host, and then only a config can name a file in them.
    if snap.inputs.only or any(config.include for config in configs):
        folders = tree(snap).folders
    else:
        folders = folders_holding(snap, _marker_names(snap))
    return tuple(folder for folder in folders if own_files(snap, folder))


@compared_query
def folders_with_settings(snap: Snapshot) -> tuple[str, ...]:
    return tuple(
        folder
        for folder in folders_holding(snap, _SETTINGS_PLACES)
        if any(host.settings_files(snap, folder) for host in HOSTS.values())
    )


@compared_query
def own_files(snap: Snapshot, folder: str) -> tuple[str, ...]:
    """The instruction files of a start in `folder`, without imports. A primary host need not be enabled."""
    names, config = snap.names(folder), config_for(snap, folder)
    files = []
    if not _marker_names(snap).isdisjoint(names) and not is_in_skill(snap, folder):
        enabled = enabled_hosts(snap, folder).hosts
        hosts = (host for host in HOSTS.values() if host.is_primary or host in enabled)
        files = [path for host in hosts for path in host.entry_files(snap, folder)]
    if config.include:
        candidates = (paths.child(folder, name) for name in sorted(names) if names[name] is not Kind.FOLDER)
        files += filter(config.includes, candidates)
    if only := snap.inputs.only:
        return (only,) if folder == snap.root and (only in files or snap.reach is Reach.MACHINE) else ()
    if files and folder != snap.root and (owner := project_folder(folder)) != folder:
        files = [path for path in files if path not in own_files(snap, owner)]
    return tuple(
        path
        for path in dict.fromkeys(files)
        if not config.excludes(path) and not (snap.reach is Reach.SHARED and snap.is_ignored(path))
    )


@compared_query
def _marker_names(snap: Snapshot) -> frozenset[str]:
    return MARKER_NAMES.union(
        *(first_segments(host.locations_for(snap, snap.root)) for host in HOSTS.values())
    )
