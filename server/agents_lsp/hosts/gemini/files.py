"""The files that Gemini CLI starts from, each followed by its imports."""

from agents_lsp.hosts.ancestry import files_named, folders_down_to, project_top
from agents_lsp.hosts.gemini.expansion import expand
from agents_lsp.hosts.gemini.settings import FOLDER, Settings, home_folder, settings_for
from agents_lsp.model.sources import Skip, Source, Why
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import utf16_key
from agents_lsp.workspace.limits import PROMPT_BYTES
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Reach, Snapshot

_FROM_THE_ROOT = (
    f"only a start in the repository's root reads its name in `{FOLDER}/settings.json`, "
    "and loads it on demand"
)


def launch_files(snap: Snapshot, start: str) -> tuple[list[Source], list[Skip]]:
    """The home folder's, then the project's, sorted by path and not by depth."""
    settings, home = settings_for(snap, start), home_folder(snap)
    at_home, skipped = files_named(snap, home, settings.file_names if snap.reach is Reach.MACHINE else ())
    project = []
    for folder in folders_down_to(snap, start, settings.markers):
        found, unreadable = folder_files(snap, folder, settings.file_names)
        project += found
        skipped += unreadable
    # Of two paths to one real file, the outer one wins.
    first: dict[str, Source] = {}
    for source in at_home + project:
        if (earlier := first.setdefault(source.real, source)).path != source.path:
            reason = f"it is the same file as {code(snap.label(earlier.path))}"
            skipped.append(Skip(source.path, Why.ALREADY_SENT, reason))
    rest = sorted(
        (each for each in first.values() if each not in at_home), key=lambda each: utf16_key(each.path)
    )
    entries = [each for each in first.values() if each in at_home] + rest
    return _with_imports(snap, entries, settings), skipped


def files_named_at_the_root(snap: Snapshot, start: str) -> list[Source]:
    """A start here passes them over. They are judged all the same, as one in the root comes to them."""
    own, settings = settings_for(snap, start).file_names, settings_for(snap, snap.root)
    if not (names := tuple(name for name in settings.file_names if name not in own)):
        return []
    loaded = {source.real for source in folder_files(snap, start, own)[0]}
    found = [source for source in folder_files(snap, start, names)[0] if source.real not in loaded]
    return [source._replace(deferred=_FROM_THE_ROOT) for source in _with_imports(snap, found, settings)]


@query
def folder_files(snap: Snapshot, folder: str, names: tuple[str, ...]) -> tuple[list[Source], list[Skip]]:
    return files_named(snap, folder, names)


def _with_imports(snap: Snapshot, entries: list[Source], settings: Settings) -> list[Source]:
    sources: list[Source] = []
    room = PROMPT_BYTES
    for entry in entries:
        boundary = project_top(snap, entry.base, settings.markers)
        # All the starts below a file share the answer for the full room.
        expansion = expand(snap, entry.path, boundary, settings.is_flat, PROMPT_BYTES)
        if room < expansion.size <= PROMPT_BYTES:
            expansion = expand(snap, entry.path, boundary, settings.is_flat, room)
        sources += expansion.sources
        # A file that is past the limit by itself is the one to blame.
        room -= expansion.size if expansion.size <= room else 0
    return sources
