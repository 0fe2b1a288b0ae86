"""The part of `misplaced-file` that is about a bundle: extensions that Pi never loads."""

import os
import re
from collections.abc import Iterator

from agents_lsp.hosts.pi.bundles import is_package
from agents_lsp.hosts.pi.resources.model import ResourceType
from agents_lsp.hosts.pi.resources.patterns import is_override, passes
from agents_lsp.hosts.pi.resources.scan import lists_resources, manifest_entries
from agents_lsp.hosts.pi.settings import PROJECT_FOLDER
from agents_lsp.pi_tools.bundle.manifests import listing_faults
from agents_lsp.pi_tools.bundle.model import Bundle, mentioned_entries
from agents_lsp.pi_tools.bundle.origins import source_files
from agents_lsp.rules.files.misplaced_file import misplaced_file
from agents_lsp.rules.model import Finding
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_FOLDERS_IN_PROJECT = ("extensions", "extension", "hooks", "tools")
_SET_ASIDE = regex(
    r"\A[._]|(?:\A|[.-])(?:tests?|spec|fixtures?|examples?|templates?|disabled|archived?|old|d)(?:\.|\Z)"
)
_DEFAULT_EXPORT = regex(r"^(?:export\s+default|module\.exports\s*=)", re.M)
_USES_PI = regex(r"\.register(?:Tool|Command|Provider)\b|\bpi\.on\(")


def unloaded_extensions(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    mentioned = mentioned_entries(snap, bundle.root)
    entries = [path for entry in mentioned for path in source_files(snap, entry)]
    known = {snap.entry(path).real for path in entries}
    candidates = [path for path in _candidates(snap, bundle.root) if snap.entry(path).real not in known]
    # Where a list or an entry of the bundle's own cannot be read, it may be the one that loads the file.
    is_unsure = any(not each.is_third_party and not source_files(snap, each) for each in bundle.entries)
    if not candidates or is_unsure or listing_faults(snap, bundle.root):
        return
    from agents_lsp.pi_tools.source.extension import read_extension

    used = {file for path in entries for file in read_extension(snap, path).files}
    imported = used | {file for path in candidates for file in read_extension(snap, path).files[1:]}
    holders = (*used, paths.child(bundle.root, "package.json"))
    for path in candidates:
        if snap.entry(path).real not in imported and not _is_named(snap, path, holders):
            yield _finding(snap, bundle, path)


def _candidates(snap: Snapshot, root: str) -> Iterator[str]:
    for name in _FOLDERS_IN_PROJECT:
        yield from _extensions_in(snap, paths.resolve(root, f"{PROJECT_FOLDER}/{name}"))
    if is_package(snap, root):
        listed = manifest_entries(snap, root, ResourceType.EXTENSIONS.value) or []
        overrides = [each.text for each in listed if is_override(each.text)]
        found = _extensions_in(snap, paths.child(root, "extensions"))
        yield from (path for path in found if passes(path, overrides, root))


def _extensions_in(snap: Snapshot, folder: str) -> Iterator[str]:
    """A folder with a manifest or an ignore file has made its own choice."""
    names = snap.names(folder)
    if lists_resources(snap, folder) or ".ignore" in names or ".fdignore" in names:
        return
    for name in sorted(name for name in names if not _SET_ASIDE.search(name)):
        path = paths.child(folder, name)
        if names[name] is Kind.FOLDER:
            yield from _extensions_in(snap, path)
        elif name.endswith(paths.SCRIPT_SUFFIXES) and snap.is_file(path):
            text = snap.read(path).text
            if _DEFAULT_EXPORT.search(text) and _USES_PI.search(text):
                yield path


def _is_named(snap: Snapshot, path: str, holders: tuple[str, ...]) -> bool:
    """Code or a script may hand a file to another Pi with `--extension`."""
    folder, name = os.path.split(os.path.splitext(path)[0])
    name = re.escape(os.path.basename(folder)) + r"\W+index" if name == "index" else re.escape(name)
    mention = re.compile(rf"(?<![\w-]){name}\.[cm]?[jt]s\b")
    return any(mention.search(snap.read(holder).text) for holder in holders)


def _hides(entry: str, path: str) -> bool:
    return os.path.basename(entry) in ("index.ts", "index.js") and paths.parent(entry) == paths.parent(path)


def _finding(snap: Snapshot, bundle: Bundle, path: str) -> Finding:
    name, project = paths.relative(path, bundle.root), paths.child(bundle.root, PROJECT_FOLDER)
    if paths.is_within(path, project):
        cause = "Pi finds only `NAME.ts` and `NAME/index.ts`, or the same with `.js`, in `.pi/extensions`"
        listing = code(paths.relative(path, project))
        remedy = f"Move it there, or add {listing} to `extensions` in `.pi/settings.json`."
    elif lists_resources(snap, bundle.root):
        cause = "`pi.extensions` in `package.json` leaves it out"
        remedy = f"Add {code('./' + name)} there, or {code('!' + name)} if it is to stay off."
    else:
        cause = "Pi finds only `NAME.ts` and `NAME/index.ts`, or the same with `.js`, in `extensions`"
        remedy = "Move it there, or import it from an extension that loads."
    if index := [each.path for each in bundle.entries if _hides(each.path, path)]:
        cause = f"it takes only {code(snap.label(index[0]))} from that folder"
        remedy = "Import this file there, or list it as an extension."
    export = _DEFAULT_EXPORT.search(snap.read(path).text)
    assert export
    return Finding(
        path,
        Span(*export.span()),
        f"Pi never loads this extension, as {cause}.",
        remedy,
        ("pi",),
        severity=misplaced_file.severity,
        rule=misplaced_file.id,
    )
