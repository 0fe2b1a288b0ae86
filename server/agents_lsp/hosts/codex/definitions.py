"""The skills and roles of a start, and what a subagent is sent."""

from collections import deque
from collections.abc import Iterator

from agents_lsp.hosts import search
from agents_lsp.hosts.base import Added, Host, Load
from agents_lsp.hosts.codex import settings
from agents_lsp.hosts.codex.listing import Switches, within_cap
from agents_lsp.hosts.codex.roles import find_roles, own_settings
from agents_lsp.model.sources import Found, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code, plural
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.refs import is_link
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import Kind

_SKILL = SourceKind.SKILL
_DEEPEST = 6
_MOST_FOLDERS = 2000


def find_definitions(host: Host, snap: Snapshot, start: str) -> Found:
    found, seen = Found(), set[str]()
    for roots in _skill_roots(snap, start):
        files = Found()
        for root in roots:
            files = files.then(_skill_files(snap, root))
        first = {each.real: each for each in reversed(files.sources) if each.real not in seen}
        seen.update(first)
        skills, skipped = host.read_definitions(
            snap, start, _SKILL, files._replace(sources=(*first.values(),))
        )
        found = found.then(Found(tuple(sorted(skills, key=lambda each: (each.name, each.real))), skipped))
    # A project's own settings cannot turn a skill off.
    switches = Switches(snap, settings.user_settings(snap, start))
    enabled = [each for each in found.sources if switches.is_on(each.name, each.real)]
    disabled = (
        Skip(each.path, Why.DISABLED, "`skills.config` in your `config.toml` turns it off", kind=_SKILL)
        for each in found.sources
        if not switches.is_on(each.name, each.real)
    )
    left_out = Found((), (*found.skipped, *disabled, *_clashes(snap, enabled)))
    return within_cap(snap, start, enabled).then(left_out).then(find_roles(snap, start))


def start_subagent(load: Load, role: Source) -> Added:
    """Its instructions replace the developer's. Of its other settings, only those on skills count here."""
    sent = [each for each in load.sources if each.is_at_start]
    if role.text:
        system = [each for each in sent if each.kind is SourceKind.SYSTEM]
        sent = [*system, role, *(each for each in sent if each.kind is SourceKind.INSTRUCTIONS)]
    own = own_settings(role)
    switches, lists_skills = Switches(load.snap, own), own.get("skills", "include_instructions") is not False
    listed = [
        each
        for each in load.definitions().sources
        if each.listing
        and (each.kind is not _SKILL or (lists_skills and switches.is_on(each.name, each.real)))
    ]
    return Added(sent, listed=listed)


def _skill_roots(snap: Snapshot, start: str) -> list[list[str]]:
    """The administrator's, the project's and the user's, in the order of the list. Trust plays no part."""
    layers = settings.layers(snap, start)
    folders = search.searched_folders(snap, start, settings.settings_for(snap, start).location)
    project = [
        *(paths.parent(each.path) for each in reversed((*layers.project, *layers.untrusted))),
        *(paths.child(each, ".agents") for each in folders),
    ]
    user = [settings.home_folder(snap, start), paths.child(snap.inputs.home, ".agents")]
    owners = [[settings.SYSTEM_FOLDER], project, user] if snap.reach is Reach.MACHINE else [project]
    return [[paths.child(each, "skills") for each in group] for group in owners]


@query
def _skill_files(snap: Snapshot, root: str) -> Found:
    files, skipped = [], []
    for count, (folder, depth) in enumerate(_folders(snap, root), 1):
        path = paths.child(folder, "SKILL.md")
        if (kind := snap.entry(folder).kind) is not Kind.FOLDER:
            skipped.append(not_a_file(folder, kind))
        elif "SKILL.md" not in snap.names(folder) or not search.existing(snap, folder, ["SKILL.md"]):
            continue
        elif depth > _DEEPEST:
            reason = f"it looks at most {_DEEPEST} folders deep in `skills`"
            skipped.append(Skip(path, Why.TOO_DEEP, reason, "Move the skill up"))
        elif count > _MOST_FOLDERS:
            reason = f"it searches at most {plural(_MOST_FOLDERS, 'folder')} in `skills`"
            skipped.append(Skip(path, Why.CUT, reason, "Remove some folders"))
        elif is_link(snap, path):
            reason = "it follows no `SKILL.md` that is a symbolic link"
            skipped.append(Skip(path, Why.FILE_TYPE, reason, "Link the skill's folder instead"))
        elif snap.is_file(path):
            files.append(search.entry_source(snap, _SKILL, path))
    return Found(tuple(files), tuple(skipped))


def _folders(snap: Snapshot, root: str) -> Iterator[tuple[str, int]]:
    """Level by level and sorted, each once. One level more than Codex searches, to tell of what it misses."""
    pending, seen = deque([(root, 0)]), set()
    while pending:
        folder, depth = pending.popleft()
        kind, real = snap.entry(folder)
        if kind is Kind.OUTSIDE and is_link(snap, folder):
            yield folder, depth
        elif kind is Kind.FOLDER and real not in seen:
            seen.add(real)
            yield folder, depth
            names = sorted(snap.names(folder).items()) if depth <= _DEEPEST else []
            pending += (
                (paths.child(folder, name), depth + 1)
                for name, kind in names
                if kind is not Kind.FILE and not name.startswith(".") and name != "SKILL.md"
            )


def _clashes(snap: Snapshot, skills: list[Source]) -> Iterator[Skip]:
    """These stay among the sources, as Codex lists them all."""
    first: dict[str, Source] = {}
    for skill in skills:
        if (other := first.setdefault(skill.name, skill)) is not skill:
            reason = (
                f"{code(snap.label(other.path))} has the same name, so {code('$' + skill.name)} loads "
                "neither, although the model can still open them"
            )
            yield Skip(skill.path, Why.NAME_TAKEN, reason, "Rename one of the two", other.path, kind=_SKILL)
