"""Mistakes in the manifests and settings that list a bundle's extensions. Pi passes over them silently."""

import os
from collections.abc import Iterable, Iterator

from agents_lsp.hosts.pi.bundles import is_agent_folder, is_package
from agents_lsp.hosts.pi.resources.resolve import local_packages
from agents_lsp.hosts.pi.settings import PROJECT_FOLDER
from agents_lsp.hosts.settings import Syntax, syntax_fault
from agents_lsp.pi_tools.bundle.reader import Invalid, jsonc_of
from agents_lsp.syntax import jsonc
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot


@query
def listing_faults(snap: Snapshot, root: str) -> tuple[Invalid, ...]:
    folders = [paths.child(root, PROJECT_FOLDER), *([root] if is_agent_folder(snap, root) else [])]
    settings = [paths.child(folder, "settings.json") for folder in folders]
    packages = [root] if is_package(snap, root) else []
    packages += (each for file in settings for each in local_packages(snap, file))
    for folder in folders:
        extensions = paths.child(folder, "extensions")
        packages += (paths.child(extensions, name) for name in sorted(snap.names(extensions)))
    manifests = [paths.child(folder, "package.json") for folder in dict.fromkeys(packages)]
    return (*_faults(snap, settings, is_manifest=False), *_faults(snap, manifests, is_manifest=True))


def _faults(snap: Snapshot, files: Iterable[str], *, is_manifest: bool) -> Iterator[Invalid]:
    for path in filter(snap.is_file, files):
        root = jsonc_of(snap, path).root
        cause = f"{code(os.path.basename(path))} is not strict JSON"
        if fault := syntax_fault(snap, path, Syntax.JSON):
            yield Invalid(path, fault.span, f"{cause}: {fault.cause}", fault.remedy)
        # To Pi, settings with no text are no settings.
        elif root is None and (is_manifest or snap.read(path).size):
            yield Invalid(path, Span(0, 0), f"{cause}: it is empty", "Make it an object")
        elif root and is_manifest:
            yield from _manifest_faults(path, root.get("pi"))
        elif root:
            for key in ("extensions", "packages"):
                if (node := root.get(key)) and node.kind not in ("list", "null"):
                    yield Invalid(path, node.span, f"{code(key)} is not a list", "Put it in `[` and `]`")


def _manifest_faults(path: str, pi: jsonc.Node | None) -> Iterator[Invalid]:
    example = 'Write it like `"pi": { "extensions": ["./index.ts"] }`'
    if pi and pi.kind in ("list", "string"):
        yield Invalid(path, pi.span, "`pi` is not an object", example)
    listed = pi.get("extensions") if pi else None
    if listed is None or listed.kind == "null":
        return
    if listed.kind != "list" or any(item.kind != "string" for item in listed.items):
        yield Invalid(path, listed.span, "`pi.extensions` is not a list of strings", example)
