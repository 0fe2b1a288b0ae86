"""Gemini CLI's extensions, subagents, notes and extra folders in a live run: their text, and no more."""

import glob
import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from agents_lsp.hosts.gemini import frontmatter, subagents
from agents_lsp.hosts.gemini.settings import (
    NAME,
    PROJECT_FOLDER,
    home_folder,
    joined_lists,
    setting,
    settings_for,
)
from agents_lsp.hosts.search import expand_names, project_top
from agents_lsp.hosts.settings import is_string_list
from agents_lsp.live import settings
from agents_lsp.live.copy import Copy
from agents_lsp.syntax.frontmatter import parse_js_yaml
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object

_MANIFEST, _INSTALL = "gemini-extension.json", ".gemini-extension-install.json"
ACTIVE_IN_EXTENSION = (_MANIFEST, _INSTALL, ".env", "hooks/hooks.json", "policies")
_KEPT_IN_MANIFEST = ("name", "version", "contextFileName", "excludeTools")
_IN_EXTENSION = ("skills/SKILL.md", "skills/*/SKILL.md", "agents/*.md")
# The keys with which a subagent starts or calls a server, and the escapes in which YAML could spell them.
_MAY_CALL_OUT = regex(r"mcp_?servers|agent_?card|\\[xuU\r\n]", re.I)


def unmodelled(snap: Snapshot, start: str) -> list[str]:
    """The files that it reads and the static render does not."""
    location, found = settings_for(snap, start).location, []
    for folder in included_folders(snap, start):
        above = paths.ancestors(folder, project_top(snap, folder, location.markers))
        found += [path for each in above for path in expand_names(snap, each, location.names)]
    for folder in _extensions(snap, start).values():
        named = json_object(snap, paths.child(folder, _MANIFEST)).get("contextFileName") or NAME
        found += [paths.resolve(folder, str(name)) for name in (named if is_string_list(named) else [named])]
        found += expand_names(snap, folder, _IN_EXTENSION)
    if project := _project_name(snap, start):
        memory = paths.resolve(home_folder(snap, start), f"tmp/{project}/memory")
        found += expand_names(snap, memory, ["MEMORY.md", *location.names])
    return [*filter(snap.is_file, dict.fromkeys(found))]


def included_folders(snap: Snapshot, start: str) -> list[str]:
    key, home = "context.includeDirectories", paths.parent(home_folder(snap, start))
    named = [*joined_lists(snap, start, key), *(setting(snap, start, key).value or ())]
    named += snap.inputs.environ.get("GEMINI_CLI_IDE_WORKSPACE_PATH", "").split(os.pathsep)
    # On Windows, merely looking at a network path is a request.
    local = (name for name in named if name.strip() and not re.match(r"[\\/]{2}", name))
    folders = (
        paths.resolve(start, home + name[1:] if re.match(r"~(?:/|\Z)", name) else name) for name in local
    )
    return [
        each for each in dict.fromkeys(folders) if snap.is_folder(each) and snap.entry(each).real != start
    ]


def carry_over(copy: Copy) -> None:
    snap, start = copy.snap, copy.start
    home, extensions = home_folder(snap, start), _extensions(snap, start)
    if snap.names(paths.child(home, "extensions")) and _asks_for_origin(snap, start):
        copy.notes.append(
            "Extensions are left out, as the `security` settings limit where they may come from."
        )
    for installed, folder in extensions.items():
        _add_extension(copy, installed, folder)
    _add_enablement(copy, paths.resolve(home, "extensions/extension-enablement.json"))
    project = _project_name(snap, start)
    settings.write(
        copy,
        paths.child(home, "projects.json"),
        {"projects": {copy.moved(start): project} if project else {}},
    )
    for folder in (paths.child(start, PROJECT_FOLDER), home, *extensions.values()):
        for path in _subagents(copy, folder):
            _keep_local(copy, path)
    _approve(copy, paths.resolve(home, "acknowledgments/agents.json"))


def _project_name(snap: Snapshot, start: str) -> str | None:
    projects = json_object(snap, paths.child(home_folder(snap, start), "projects.json")).get("projects")
    name = projects.get(start) if isinstance(projects, dict) else None
    return name if isinstance(name, str) and re.fullmatch("[a-z0-9-]+", name) else None


def _asks_for_origin(snap: Snapshot, start: str) -> bool:
    keys = ("security.allowedExtensions", "security.blockGitExtensions")
    return any(setting(snap, start, key).value for key in keys)


def _extensions(snap: Snapshot, start: str) -> dict[str, str]:
    """Where each is installed, and where its files are. None if it matters where they came from."""
    if _asks_for_origin(snap, start):
        return {}
    top, found = paths.child(home_folder(snap, start), "extensions"), {}
    for installed in (paths.child(top, name) for name in sorted(snap.names(top))):
        record = json_object(snap, paths.child(installed, _INSTALL))
        folder = (
            paths.resolve(start, str(record.get("source"))) if record.get("type") == "link" else installed
        )
        if snap.is_file(paths.child(folder, _MANIFEST)):
            found[installed] = folder
    return found


def _add_extension(copy: Copy, installed: str, folder: str) -> None:
    snap, manifest = copy.snap, paths.child(folder, _MANIFEST)
    values = json_object(snap, manifest)
    copy.remove([copy.folder(folder)], ACTIVE_IN_EXTENSION)
    settings.write(copy, manifest, settings.picked(values, _KEPT_IN_MANIFEST))
    if folder != installed:
        settings.write(copy, paths.child(installed, _INSTALL), {"type": "link", "source": copy.moved(folder)})
    if values.get("mcpServers") or expand_names(snap, folder, ["hooks/hooks.json", "policies/*.toml"]):
        copy.notes.append(
            f"The servers, hooks and policies of the extension in {snap.label(folder)} are left out."
        )


def _add_enablement(copy: Copy, path: str) -> None:
    """A rule is a pattern for folders, with `!` before it if it turns the extension off there."""

    def moved(rule: str) -> str:
        sign, pattern = "!" * rule.startswith("!"), rule.removeprefix("!")
        return sign + copy.moved(pattern).replace(os.sep, "/") + "/" * pattern.endswith("/")

    rules = {
        name: {"overrides": [*map(moved, each["overrides"])]}
        for name, each in json_object(copy.snap, path).items()
        if isinstance(each, dict) and is_string_list(each.get("overrides"))
    }
    if rules:
        settings.write(copy, path, rules)


def _subagents(copy: Copy, above: str) -> Iterator[str]:
    """Those in the copy, however they came there."""
    folder = paths.child(above, "agents")
    for there in sorted(Path(copy.moved(folder)).glob("*.md")):
        if there.is_file():
            yield paths.child(folder, there.name)


def _keep_local(copy: Copy, path: str) -> None:
    """One that may call out gets frontmatter that we have written, so no parser can read more into it."""
    there = Path(copy.moved(path))
    text = there.read_bytes().decode(errors="surrogateescape").removeprefix("\ufeff")
    if not _MAY_CALL_OUT.search(text):
        return
    yaml, body_start = frontmatter.DIALECT.split(text)
    fields = parse_js_yaml(yaml.replace("\r\n", "\n"))
    if there.is_symlink() or not isinstance(fields, dict) or not fields or any(subagents.faults(fields)):
        copy.remove([paths.parent(path)], [glob.escape(there.name)])
        return
    if fields.pop("mcp_servers", None):
        copy.notes.append(
            f"`mcp_servers` in {copy.snap.label(path)} can add tools, which are not shown here."
        )
    copy.write(path, f"---\n{json.dumps(fields, ensure_ascii=False)}\n---\n{text[body_start:]}")


def _approve(copy: Copy, record: str) -> None:
    """An approval is of a file's exact text, which the copy may have changed."""
    snap, start = copy.snap, copy.start
    digests = {
        _digest(snap.read(path).verbatim.encode(errors="replace")): _digest(
            Path(copy.moved(path)).read_bytes()
        )
        for path in _subagents(copy, paths.child(start, PROJECT_FOLDER))
    }
    approved = json_object(snap, record).get(start)
    pairs = approved.items() if isinstance(approved, dict) else ()
    kept = {name: digests[digest] for name, digest in pairs if str(digest) in digests}
    settings.write(copy, record, {copy.moved(start): kept})


def _digest(data: bytes) -> str:
    return hashlib.sha256(data.decode(errors="replace").encode()).hexdigest()
