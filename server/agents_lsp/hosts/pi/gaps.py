"""What lies on disk and changes Pi's prompt, but is not rendered. Each of these costs exactness."""

from collections.abc import Iterator

from agents_lsp.hosts.pi.context import PROMPT_FILES
from agents_lsp.hosts.pi.models import Model
from agents_lsp.hosts.pi.settings import PROJECT_FOLDER, agent_folder, is_trusted
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT, Kind
from agents_lsp.workspace.tree import json_object

_SETTINGS_THAT_ADD = ("packages", "extensions", "skills")
_MAP_FILES = (".pi-map.index.md", ".pi-map.md")


def gaps(snap: Snapshot, start: str, model: Model | None) -> list[str]:
    """One sentence for each."""
    trusted = is_trusted(snap, start)
    folders = [agent_folder(snap), *([paths.child(start, PROJECT_FOLDER)] if trusted else [])]
    found = [gap for folder in folders for gap in _in_pi_folder(snap, folder)]
    found += _shared_skills(snap, start, trusted)
    found += _in_project(snap, start)
    return [f"Not shown: {gap}." for gap in dict.fromkeys(found)]


def _in_pi_folder(snap: Snapshot, folder: str) -> Iterator[str]:
    for name in ("skills", "extensions"):
        if _holds_anything(snap, path := paths.child(folder, name)):
            yield f"what the {name} in {snap.label(path)} add"
    settings = json_object(snap, path := paths.child(folder, "settings.json"))
    keys = [key for key in _SETTINGS_THAT_ADD if settings.get(key)]
    keys += ["defaultProjectTrust"] if settings.get("defaultProjectTrust") == "never" else []
    if keys:
        yield f"the effect of {listed([*map(code, keys)])} in {snap.label(path)}"
    if snap.is_file(path := paths.child(folder, "mcp.json")):
        yield f"what the MCP servers in {snap.label(path)} add"
    for path in (paths.child(folder, name) for name in PROMPT_FILES.values()):
        if (kind := snap.entry(path).kind) in (Kind.FOLDER, Kind.SPECIAL):
            yield f"what Pi makes of {snap.label(path)}, which is {kind.value}"


def _shared_skills(snap: Snapshot, start: str, trusted: bool) -> Iterator[str]:
    in_git = snap.entry(paths.child(snap.root, ".git")).kind not in ABSENT
    project = paths.ancestors(start, snap.root if in_git else None) if trusted else ()
    for folder in (*project, snap.inputs.home):
        if _holds_anything(snap, path := paths.resolve(folder, ".agents/skills")):
            yield f"what the skills in {snap.label(path)} add"


def _in_project(snap: Snapshot, start: str) -> Iterator[str]:
    for folder in paths.ancestors(start, snap.root):
        if "pi" in json_object(snap, path := paths.child(folder, "package.json")):
            yield f"what the code of the Pi package in {snap.label(path)} does to the prompt"
    mode = config_for(snap, start).map.mode
    if mode != "off" and (mode or all(snap.is_file(paths.child(start, name)) for name in _MAP_FILES)):
        yield "the project map, which travels beside the prompt"


def _holds_anything(snap: Snapshot, folder: str) -> bool:
    return any(not name.startswith(".") for name in snap.names(folder))
