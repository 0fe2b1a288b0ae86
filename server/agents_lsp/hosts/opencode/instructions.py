"""The instruction files that OpenCode finds by name, and those that `instructions` lists."""

import os
from collections.abc import Iterable, Sequence
from itertools import takewhile

from agents_lsp.hosts.base import NO_EXPANSION_HERE, Load
from agents_lsp.hosts.opencode import settings
from agents_lsp.hosts.opencode.settings import NO_PROJECT_CONFIG, PLACEHOLDER, is_set, is_url
from agents_lsp.hosts.search import entry_source, existing, expand_names
from agents_lsp.hosts.settings import SettingsFile, Syntax, read_settings
from agents_lsp.model.locations import Location, Search
from agents_lsp.model.sources import Found, OnRead, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import UNSEEN, Kind

LOCATION = Location(
    SourceKind.INSTRUCTIONS,
    ("AGENTS.md", "CLAUDE.md", "CONTEXT.md"),
    Search.PROJECT,
    first_only=True,
    on_read=True,
)
_NO_CLAUDE_FILES = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
_ATTACHED = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf")
"""Such a file goes to the model as an attachment, with no instructions."""


def location(snap: Snapshot) -> Location:
    if is_set(snap, *_NO_CLAUDE_FILES):
        return LOCATION._replace(names=tuple(name for name in LOCATION.names if name != "CLAUDE.md"))
    return LOCATION


def at_start(snap: Snapshot, start: str) -> Found:
    """A path is sent once, however it is found. A link or a copy is sent again."""
    home = _home_files(snap, start)
    chosen, hidden = _by_name(snap, settings.project_folders(snap, start))
    if is_set(snap, NO_PROJECT_CONFIG):
        chosen, hidden = (
            [],
            [Skip(each, Why.DISABLED, f"{code(NO_PROJECT_CONFIG)} is set") for each in chosen],
        )
    hidden += [Skip(each, Why.OVERRIDDEN, f"{code(snap.label(home[0]))} comes first") for each in home[1:]]
    listed = (path for entry in entries(settings.layers(snap, start)) for path in matches(snap, start, entry))
    files = dict.fromkeys([*home[:1], *chosen, *listed])
    return _read(snap, files).then(Found((), tuple(skip for skip in hidden if skip.path not in files)))


def on_read(snap: Snapshot, folder: str) -> Found:
    chosen, hidden = _by_name(snap, [folder])
    sources, skipped = _read(snap, chosen)
    return Found(tuple(each._replace(trigger=OnRead(folder)) for each in sources), (*skipped, *hidden))


def after_read(load: Load, path: str, sent: Sequence[Source]) -> list[Source]:
    """Innermost first. It compares paths as text, so from `app` it takes `app-old` for a folder below."""
    if path.lower().endswith(_ATTACHED):
        return []
    known = {path, *(source.path for source in sent)}
    above = paths.ancestors(paths.parent(path))
    folders = takewhile(lambda folder: folder.startswith(load.start) and folder != load.start, above)
    return [
        each for folder in folders for each in load.in_subfolder(folder).sources if each.path not in known
    ]


def entry_files(snap: Snapshot, folder: str, settings_files: Iterable[str]) -> list[str]:
    """A `CONTEXT.md` counts only where no other name is there to hide it."""
    above = settings.project_folders(snap, folder)
    has_other = any(expand_names(snap, each, LOCATION.names[:2]) for each in above)
    files = expand_names(snap, folder, LOCATION.names[:2] if has_other else LOCATION.names)
    own = (read_settings(snap, path, Syntax.JSONC) for path in settings_files)
    listed = (path for entry in entries(own) for path in matches(snap, folder, entry))
    # Any other kind of file is sent as data.
    texts = (path for path in listed if paths.is_markdown(path) or path.endswith(".txt"))
    return files + [path for path in texts if paths.is_within(path, snap.root)]


def entries(layers: Iterable[SettingsFile]) -> list[str]:
    """Those that name files, as far as we follow them. The lists of all layers add up."""
    found = dict.fromkeys(entry for file in layers for entry in settings.strings(file.get("instructions")))
    return [entry for entry in found if not is_url(entry) and not PLACEHOLDER.search(entry)]


def matches(snap: Snapshot, start: str, entry: str) -> list[str]:
    """A relative entry is tried from the start and from each folder above it, wherever it is written."""
    from agents_lsp.hosts.opencode.globs import glob

    if entry.startswith("~/") or paths.is_absolute(entry):
        folder, name = os.path.split(settings.named_path(snap, start, entry))
        return [*glob(snap, folder, name, hidden=False)] if snap.reach is Reach.MACHINE else []
    is_off = is_set(snap, NO_PROJECT_CONFIG)
    folders = [settings.home_folder(snap, start)] if is_off else settings.project_folders(snap, start)
    return [path for folder in folders for path in glob(snap, folder, entry)]


def _home_files(snap: Snapshot, start: str) -> list[str]:
    if snap.reach is not Reach.MACHINE:
        return []
    files = existing(snap, settings.home_folder(snap, start), ["AGENTS.md"])
    return files + (
        [] if is_set(snap, *_NO_CLAUDE_FILES) else existing(snap, snap.inputs.home, [".claude/CLAUDE.md"])
    )


def _by_name(snap: Snapshot, folders: Sequence[str]) -> tuple[list[str], list[Skip]]:
    """The first name that exists in any of the folders hides the other names in all of them."""
    by_name = (
        [path for each in folders for path in existing(snap, each, [name])] for name in location(snap).names
    )
    chosen, *others = [*filter(None, by_name)] or [[]]
    return chosen, [_hidden(snap, path, chosen) for files in others for path in files]


def _hidden(snap: Snapshot, path: str, chosen: list[str]) -> Skip:
    name = os.path.basename(chosen[0])
    if (beside := paths.child(paths.parent(path), name)) in chosen:
        return Skip(path, Why.SHADOWED, f"{code(name)} beside it comes first", cause=beside)
    reason = (
        f"it takes one name for all folders up to the root, and {code(snap.label(chosen[0]))} comes first"
    )
    return Skip(path, Why.OVERRIDDEN, reason, f"Rename it to {code(name)}", chosen[0])


def _read(snap: Snapshot, files: Iterable[str]) -> Found:
    sources, skipped = [], []
    for path in files:
        if (kind := snap.entry(path).kind) is not Kind.FILE and kind not in UNSEEN:
            skipped.append(not_a_file(path, kind))
            continue
        source = entry_source(snap, SourceKind.INSTRUCTIONS, path)
        if source.content.was_read and not source.content.text:
            skipped.append(Skip(path, Why.EMPTY, "it is empty"))
        else:
            sources.append(source._replace(unfollowed=NO_EXPANSION_HERE, prepare=_without_bom))
    return Found(tuple(sources), tuple(skipped))


def _without_bom(source: Source) -> str:
    return source.content.text
