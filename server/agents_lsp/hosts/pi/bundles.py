"""Which folders hold a bundle's prompt or a project map. Reading them is left to `pi_tools`."""

import os

from agents_lsp.hosts.pi.settings import PROJECT_FOLDER, is_trusted
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import Kind
from agents_lsp.workspace.tree import folders_holding, json_object, survey

TOOLS_FILE = "tools.jsonc"
ROUTING_FILE = "routing.jsonc"
SECTIONS_FILE = "sections.jsonc"
CONFIG_FILES = (TOOLS_FILE, ROUTING_FILE, SECTIONS_FILE)
_USUAL_PLACE = os.sep + os.path.join("config", "prompt")
_PI_KEY = regex(r"""\bpi["']?\s*:\s*\{""")
_RESOURCE_LIST = regex(r'"(packages|extensions)"\s*:\s*\[')
_MOST_FOLDERS = 5000
PAIR_NAMES = (".pi-map.index.md", ".pi-map.md")


@compared_query
def prompt_folders(snap: Snapshot) -> tuple[str, ...]:
    return tuple(survey(snap, bundle_root))


def bundle_root(snap: Snapshot, folder: str) -> str | None:
    """The package or project whose prompt folder this is, if it is one."""
    if folder.endswith(_USUAL_PLACE):
        root = folder.removesuffix(_USUAL_PLACE)
        if os.path.basename(root) == PROJECT_FOLDER:
            return os.path.dirname(root)
        if (
            is_package(snap, root)
            or snap.is_folder(paths.child(root, PROJECT_FOLDER))
            or is_agent_folder(snap, root)
        ):
            return root
    if TOOLS_FILE not in snap.names(folder) or not _is_shared(snap, paths.child(folder, TOOLS_FILE)):
        return None
    for each in paths.ancestors(folder, snap.root):
        if os.path.basename(each) == PROJECT_FOLDER:
            return os.path.dirname(each)
        if has_pi_key(snap, each):
            return each
    return None


def is_package(snap: Snapshot, folder: str) -> bool:
    """Pi needs no manifest: a package may show itself by its keyword or its `extensions` folder."""
    path = paths.child(folder, "package.json")
    manifest = json_object(snap, path)
    keywords = manifest.get("keywords")
    return (
        has_pi_key(snap, folder)
        or (not manifest and snap.is_file(path) and '"pi-package"' in snap.read(path).text)
        or (isinstance(keywords, list) and "pi-package" in keywords)
        or snap.is_folder(paths.child(folder, "extensions"))
    )


def has_pi_key(snap: Snapshot, folder: str) -> bool:
    """Also in a manifest that does not parse: a slip there must not hide the package from `check`."""
    path = paths.child(folder, "package.json")
    text = snap.read(path).text if snap.is_file(path) else ""
    if '"pi"' not in text and "pi:" not in text:
        return False
    manifest = json_object(snap, path)
    return "pi" in manifest if manifest else bool(_PI_KEY.search(text))


def is_agent_folder(snap: Snapshot, folder: str) -> bool:
    """Whether it is laid out like `~/.pi/agent`, which people keep in git. Its settings need not parse."""
    path = paths.child(folder, "settings.json")
    keys = _RESOURCE_LIST.findall(snap.read(path).text) if snap.is_file(path) else []
    return "packages" in keys or (bool(keys) and not has_pi_key(snap, folder))


def _is_shared(snap: Snapshot, path: str) -> bool:
    return snap.entry(path).kind is not Kind.IGNORED


@compared_query
def _enclosing(snap: Snapshot, folder: str) -> str | None:
    if not paths.is_within(folder, snap.root):
        return None
    return _prompt_folder(snap, folder) or (
        None if folder == snap.root else _enclosing(snap, paths.parent(folder))
    )


def _prompt_folder(snap: Snapshot, root: str) -> str | None:
    """Of several, the usual place wins, then the shallowest."""
    usual = paths.resolve(root, "config/prompt")
    if snap.is_folder(paths.parent(usual)) and snap.is_folder(usual) and bundle_root(snap, usual) == root:
        return usual
    if has_pi_key(snap, root):
        pending = [root]
    else:
        pending = [project] if snap.is_folder(project := paths.child(root, PROJECT_FOLDER)) else []
    for folder in pending:
        if bundle_root(snap, folder) == root:
            return folder
        if len(pending) < _MOST_FOLDERS:
            pending += _subfolders(snap, folder)
    return None


def _subfolders(snap: Snapshot, folder: str) -> list[str]:
    """Without what was installed or built there, unless the package itself was."""
    names = snap.names(folder)
    found = [paths.child(folder, name) for name in sorted(names) if names[name] is Kind.FOLDER]
    found = [path for path in found if not path.endswith(("node_modules", ".git"))]
    if snap.shared.entry(folder).kind is Kind.FOLDER:
        return [path for path in found if snap.shared.is_folder(path)]
    return found


def pair_in(folder: str) -> list[str]:
    """The index, then the map, be they there or not."""
    return [paths.child(folder, name) for name in PAIR_NAMES]


@compared_query
def map_folders(snap: Snapshot) -> tuple[str, ...]:
    """Those that hold a pair or half of one."""
    return folders_holding(snap, frozenset(PAIR_NAMES))


def prompt_folder_for(snap: Snapshot, start: str) -> str | None:
    """That of the bundle around `start`, as if it were installed; else that of the last installed one."""
    folder = _enclosing(snap, start)
    if folder and is_trusted(snap, start):
        return folder
    if snap.reach is Reach.SHARED:
        return None
    from agents_lsp.hosts.pi.resources.resolve import package_folders

    return next(
        filter(None, (_prompt_folder(snap, each) for each in package_folders(snap, start)[::-1])), None
    )


def map_mode(snap: Snapshot, start: str) -> str:
    return config_for(snap, start).map.mode or ("strong" if has_root_pair(snap, start) else "off")


def has_root_pair(snap: Snapshot, start: str) -> bool:
    return all(map(snap.is_file, pair_in(start)))
