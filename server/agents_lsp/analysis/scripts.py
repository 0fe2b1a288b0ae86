"""Where the script that a command runs would be defined, and whether it is."""

import os
from fnmatch import fnmatchcase

from agents_lsp.analysis.mentions import folders_meant, own_folders, packages
from agents_lsp.syntax.manifests import Manifest, manifest_names, parse_manifest
from agents_lsp.syntax.script_calls import PACKAGE_MANAGERS, ScriptCall
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_PROGRAM_PACKAGES = {"tsc": "typescript", "changeset": "cli", "playwright": "test"}
"""Programs that scripts are often named for, with the last part of their package's name."""


def manifests_lacking(snap: Snapshot, path: str, bases: tuple[str, ...], call: ScriptCall) -> list[str]:
    """Those that the call could mean, be they there or not. Empty if it may work."""
    lacking: list[str] = []
    for folder in _folders(snap, path, bases, call):
        pending = [paths.child(folder, name) for name in manifest_names(call.runner)]
        for each in pending:
            manifest = manifest_at(snap, each)
            if manifest.may_run(call.name) or _is_other_name(manifest, call):
                return []
            base = folder if call.runner == "make" else paths.parent(each)
            for name in manifest.includes:
                # An included file that we cannot read may define anything. One of settings does not.
                if not os.path.basename(name).startswith(".env"):
                    if not (included := _included(snap, base, name)):
                        return []
                    pending += [other for other in included if other not in pending]
        if _needs_no_script(snap, folder, call):
            return []
        lacking += pending
    return [] if _runs_from_a_package(snap, call) else lacking


@query
def manifest_at(snap: Snapshot, path: str) -> Manifest:
    if snap.entry(path).kind is Kind.MISSING:
        return Manifest({})
    content = snap.read(path)
    if not content.is_legible:
        return Manifest({}, is_legible=False)
    return parse_manifest(os.path.basename(path), content.text)


def _folders(snap: Snapshot, path: str, bases: tuple[str, ...], call: ScriptCall) -> list[str]:
    own = own_folders(snap, path, bases)
    if call.packages:
        return [folder for each in call.packages for folder in _selected(snap, own, each)]
    meant = [*dict.fromkeys(folders_meant(snap, path, bases, call.span.start, call.folder))]
    if not call.folder:
        return meant
    last = os.path.basename(call.folder.rstrip("/"))
    entered = [each for each in meant if os.path.basename(each) == last and snap.is_folder(each)]
    if not entered:
        return [each for each in meant if snap.is_folder(each)] if last in (".", "..") else []
    # Except for make, a runner looks upwards for its manifest.
    names = manifest_names(call.runner)
    for folder in paths.ancestors(entered[0], snap.root) if call.runner != "make" else ():
        entered.append(folder)
        if not snap.names(folder).keys().isdisjoint(names):
            break
    # A block of commands may go back to the top without saying so.
    is_at_top = any(
        manifest_at(snap, paths.child(top, name)).may_run(call.name) for top in own for name in names
    )
    return [] if is_at_top and not _is_one_line(snap, path, call) else entered


def _is_one_line(snap: Snapshot, path: str, call: ScriptCall) -> bool:
    lines = snap.lines(path)
    return call.folder in lines.line(lines.line_of(call.span.start))


def _selected(snap: Snapshot, own: tuple[str, ...], selector: str) -> list[str]:
    """The packages that a workspace filter picks, by name or by folder."""
    if "..." in selector or selector.startswith("!"):
        selector = "*"
    pattern = selector.strip("{}").removeprefix("./").rstrip("/").lower()
    found = [
        folder
        for name, folders in packages(snap).items()
        for folder in folders
        if fnmatchcase(name, pattern)
        or name.endswith(f"/{pattern}")
        or any(fnmatchcase(paths.relative(folder, top).lower(), pattern) for top in own if "/" in selector)
    ]
    return [*dict.fromkeys(found + [snap.root] * (selector == "*"))]


def _included(snap: Snapshot, base: str, name: str) -> list[str]:
    folder, pattern = os.path.split(paths.resolve(base, name))
    found = (paths.child(folder, each) for each in sorted(snap.names(folder)) if fnmatchcase(each, pattern))
    return [*filter(snap.is_file, found)]


def _is_other_name(manifest: Manifest, call: ScriptCall) -> bool:
    if call.runner in PACKAGE_MANAGERS and not call.may_be_program:
        return False
    return not manifest.other_names.isdisjoint((call.name, _PROGRAM_PACKAGES.get(call.name)))


def _needs_no_script(snap: Snapshot, folder: str, call: ScriptCall) -> bool:
    if call.runner == "bun":
        return snap.is_file(paths.resolve(folder, call.name))
    is_start = call.runner in PACKAGE_MANAGERS and call.name == "start"
    return is_start and snap.is_file(paths.child(folder, "server.js"))


def _runs_from_a_package(snap: Snapshot, call: ScriptCall) -> bool:
    """Yarn 2 and later run a script with a colon in its name from any workspace."""
    if call.runner != "yarn" or ":" not in call.name or ".yarnrc.yml" not in snap.names(snap.root):
        return False
    manifests = (paths.child(each, "package.json") for each in _selected(snap, (), "*"))
    return not call.packages and any(call.name in manifest_at(snap, each).scripts for each in manifests)
