from collections.abc import Iterator, Sequence

from agents_lsp.hosts.pi.settings import PROJECT_FOLDER
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.pi_tools.bundle.apply import text_files
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.bundle.reader import jsonc_of
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.globs import expand_braces, matches_path
from agents_lsp.syntax.jsonc import Node
from agents_lsp.syntax.jsonc_edits import string_literal
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot


@rule("unpublished-prompt", Severity.WARNING, Scope.BUNDLE)
def unpublished_prompt(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """`files` in `package.json` leaves out the prompt folder, or a part of it.

    ## Why it matters
    The bundle works in your checkout, and whoever installs it from npm gets Pi's own prompt.

    ## Example
    ```json
    { "files": ["extensions"], "pi": { "extensions": ["./extensions"] } }
    ```

    ## How to mend it
    Add the prompt folder to `files`.
    """
    manifest = paths.child(bundle.root, "package.json")
    document = jsonc_of(snap, manifest)
    files = document.root.get("files") if document.root and not document.error else None
    if files is None or files.kind != "list" or PROJECT_FOLDER in paths.segments(bundle.folder, bundle.root):
        return
    patterns = [item.value for item in files.items if isinstance(item.value, str)]
    needed = [*(file.path for file in bundle.config_files), *text_files(snap, bundle)]
    names = [paths.relative(path, bundle.root) for path in needed]
    if left_out := [name for name in names if not _is_packed(name, patterns)]:
        is_whole = left_out == names and bundle.folder != bundle.root
        wanted = [paths.relative(bundle.folder, bundle.root)] if is_whole else left_out
        shown = listed([*map(code, wanted)])
        can_append = all(_is_packed(name, [*patterns, *wanted]) for name in left_out)
        yield Finding(
            manifest,
            files.span,
            f"`files` leaves out {shown}, so the published package has another prompt than this checkout.",
            f"Add {'it' if len(wanted) == 1 else 'them'} to `files`.",
            hosts=("pi",),
            fixes=(Fix(f"Add {shown} to `files`", (_appended(manifest, files, wanted),)),) * can_append,
            merge_key=bundle.folder,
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
