from collections.abc import Iterator, Sequence

from agents_lsp.hosts.pi.resources.model import Presence, ResourceType
from agents_lsp.hosts.pi.resources.patterns import is_glob
from agents_lsp.hosts.pi.resources.scan import package_resources
from agents_lsp.hosts.pi.settings import PROJECT_FOLDER
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.pi_tools.bundle.apply import text_files
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.bundle.reader import jsonc_of
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.globs import PatternList, expand_braces, matches_path
from agents_lsp.syntax.jsonc import Node
from agents_lsp.syntax.jsonc_edits import string_literal
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object

_OTHER_PROMPT = "the published package has another prompt than this checkout"
_MISSING_CODE = "an extension is missing or broken once the package is installed"


@rule("unpublished-prompt", Severity.WARNING, Scope.BUNDLE)
def unpublished_prompt(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """`files` in `package.json`, or `.npmignore`, leaves out a part of the prompt folder or an extension.

    ## Why it matters
    The bundle works in your checkout, and whoever installs it from npm gets Pi's own prompt, or lacks the
    extension's tools. The files that an extension imports count too.

    ## Example
    ```json
    { "files": ["extensions"], "pi": { "extensions": ["./extensions"] } }
    ```

    ## How to mend it
    Add what the message names to `files`, or take it out of `.npmignore`.
    """
    manifest = paths.child(bundle.root, "package.json")
    document = jsonc_of(snap, manifest)
    if (
        document.root is None
        or document.error
        or PROJECT_FOLDER in paths.segments(bundle.folder, bundle.root)
    ):
        return
    files, ignore_file = document.root.get("files"), paths.child(bundle.root, ".npmignore")
    needed = [*(file.path for file in bundle.config_files), *text_files(snap, bundle)]
    prompt = [paths.relative(path, bundle.root) for path in needed]
    if files and files.kind == "list":
        patterns = [item.value for item in files.items if isinstance(item.value, str)]
        if left_out := [name for name in prompt if not _is_packed(name, patterns)]:
            is_whole = left_out == prompt and bundle.folder != bundle.root
            wanted = [paths.relative(bundle.folder, bundle.root)] if is_whole else left_out
            finding = _finding(manifest, files, patterns, left_out, wanted, _OTHER_PROMPT)
            yield finding._replace(merge_key=bundle.folder)
        if left_out := [name for name in _code_files(snap, bundle) if not _is_packed(name, patterns)]:
            yield _finding(manifest, files, patterns, left_out, left_out, _MISSING_CODE)
    elif snap.is_file(ignore_file):
        ignored = PatternList(snap.read(ignore_file).text.splitlines())
        for names, effect in ((prompt, _OTHER_PROMPT), (_code_files(snap, bundle), _MISSING_CODE)):
            if left_out := [name for name in names if ignored.covers(name.split("/"), is_folder=False)]:
                problem = f"This file leaves out {listed([*map(code, left_out)])}, so {effect}."
                remedy = "Remove or narrow the pattern."
                yield Finding(ignore_file, Span(0, 0), problem, remedy, ("pi",), merge_key=problem)


def _code_files(snap: Snapshot, bundle: Bundle) -> list[str]:
    """The package's entries and what they import, without the files that npm always packs."""
    manifest = json_object(snap, paths.child(bundle.root, "package.json"))
    if manifest.get("private") is True:
        return []
    found: list[str] = []
    for entry in package_resources(snap, bundle.root, ResourceType.EXTENSIONS):
        if entry.presence is Presence.FOUND and not entry.is_third_party:
            from agents_lsp.pi_tools.source.extension import read_extension

            found += read_extension(snap, entry.path).files
        elif entry.presence is Presence.UNSEEN and not entry.is_third_party:
            found += [entry.path] if entry.path.endswith(paths.SCRIPT_SUFFIXES) else []
    programs = manifest.get("bin")
    always = [manifest.get("main"), *(programs.values() if isinstance(programs, dict) else [programs])]
    packed = {paths.resolve(bundle.root, each) for each in always if isinstance(each, str)}
    own = (path for path in dict.fromkeys(found) if paths.is_within(path, bundle.root) and path not in packed)
    return [name for path in own if not is_glob(name := paths.relative(path, bundle.root))]


def _finding(
    manifest: str, files: Node, patterns: list[str], left_out: list[str], wanted: list[str], effect: str
) -> Finding:
    shown = listed([*map(code, wanted)])
    can_append = all(_is_packed(name, [*patterns, *wanted]) for name in left_out)
    return Finding(
        manifest,
        files.span,
        f"`files` leaves out {shown}, so {effect}.",
        f"Add {'it' if len(wanted) == 1 else 'them'} to `files`.",
        hosts=("pi",),
        fixes=(Fix(f"Add {shown} to `files`", (_appended(manifest, files, wanted),)),) * can_append,
    )


def _is_packed(name: str, patterns: Sequence[str]) -> bool:
    """Whether npm packs a file: patterns start at the package, folders include files, the last match wins."""
    segments, is_packed = name.split("/"), False
    for pattern in patterns:
        is_negated = pattern.startswith("!")
        for each in expand_braces(pattern.lstrip("!")):
            parts = [part for part in each.split("/") if part not in ("", ".")]
            if is_negated and "/" not in each.rstrip("/"):
                parts.insert(0, "**")
            if parts and any(matches_path(parts, segments[: end + 1]) for end in range(len(segments))):
                is_packed = not is_negated
    return is_packed


def _appended(path: str, files: Node, names: Sequence[str]) -> Edit:
    at = files.items[-1].span.end if files.items else files.span.start + 1
    return Edit(path, Span(at, at), ", " * bool(files.items) + ", ".join(map(string_literal, names)))
