"""Which definitions a start has, in the order of their listing, and which of two with one name counts."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator

from agents_lsp.hosts.base import Host, Load
from agents_lsp.hosts.claude import settings
from agents_lsp.hosts.claude.definitions.header import Header, read_header
from agents_lsp.hosts.claude.definitions.skills import UNLISTS, is_skill_file, label, parse_skill, renamed
from agents_lsp.hosts.claude.definitions.subagents import parse_subagent
from agents_lsp.hosts.claude.frontmatter import in_scope
from agents_lsp.hosts.claude.permissions import tool_denial
from agents_lsp.hosts.definitions import first_of_each_name
from agents_lsp.hosts.search import project_top, searched_folders, sources_in
from agents_lsp.hosts.settings import Setting, origin
from agents_lsp.model.locations import GIT_MARKERS, Location, Search
from agents_lsp.model.sources import Flaw, Found, Loss, OnInvoke, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

BUILT_IN = frozenset({
    *("batch", "claude-api", "code-review", "dataviz", "debug", "fewer-permission-prompts", "init"),
    *("keybindings-help", "loop", "plugin-authoring", "review", "run", "schedule", "security-review"),
    *("simplify", "update-config", "verify", "workflow-authoring"),
})  # fmt: skip
# JavaScript's `localeCompare` puts these before the digits and letters, in this order.
_COLLATION = {ord(mark): at for at, mark in enumerate(" _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$")}


def find_definitions(snap: Snapshot, host: Host, start: str) -> Found:
    return _as_configured(snap, start, subagents_of(snap, host, start)).then(_invocable(snap, host, start))


@query
def subagents_of(snap: Snapshot, host: Host, start: str) -> Found:
    """Denied ones too, as one of them can still be the main agent."""
    levels = _levels(snap, host, start, settings.SUBAGENTS)
    # The user's own come last here, and within one folder the last file read wins.
    files = _joined(Found(each.sources[::-1], each.skipped) for each in (*levels[1:], levels[0]))
    subagents = first_of_each_name(snap, host.read_definitions(snap, start, SourceKind.SUBAGENT, files))
    return Found(_by_name(subagents.sources), subagents.skipped)


def parse_definition(snap: Snapshot, host: Host, start: str, file: Source) -> Source | Skip:
    if file.kind is not SourceKind.SUBAGENT:
        return parse_skill(snap, start, file)
    found = parse_subagent(file)
    if isinstance(found, Skip) or "skills" not in file.content.text:
        return found
    return found._replace(flaws=(*found.flaws, *_preload_flaws(snap, host, start, header_of(file))))


def header_of(definition: Source) -> Header:
    header = read_header(definition)
    return header if isinstance(header, Header) else Header({})


def skills_in(snap: Snapshot, host: Host, start: str, folder: str) -> Found:
    """Of a folder below the start. Commands and subagents are not looked for there."""
    if settings.PROJECT_FOLDER not in snap.names(folder):
        return Found()
    found = host.read_definitions(snap, start, SourceKind.SKILL, sources_in(snap, settings.SKILLS, folder))
    if paths.is_within(folder, snap.root) and snap.is_ignored(folder, is_folder=True):
        reason = "it looks for no skills in a git-ignored folder below the start"
        return Found(
            (), tuple(Skip(each.path, Why.DISABLED, reason, kind=each.kind) for each in found.sources)
        )
    return _as_configured(snap, start, found)


def listed_after_read(load: Load, path: str) -> list[Source]:
    """A nested skill whose name is in use gets its folder before that name, and so hides nothing."""
    if not paths.is_within(path, load.start):
        return []
    known = _invocable(load.snap, load.host, load.start).sources
    at_start = [each for each in known if not each.listed_on]
    reals = {each.real for each in at_start}
    found = (skills_in(load.snap, load.host, load.start, folder) for folder in load.folders_to(path))
    nested = [each for each in _joined(found).sources if each.real not in reals]
    segments, taken = paths.segments(path, load.start), {each.name for each in at_start if each.listing}
    scoped = [
        each
        for each in known
        if each.listed_on and each.name not in taken and in_scope(each.listed_on.globs, segments)
    ]
    uses = Counter(each.name for each in (*at_start, *scoped, *nested))
    clashing = {each.path for each in nested if uses[each.name] > 1}
    return [
        _qualified(load.start, each) if each.path in clashing else each
        for each in _by_name([*scoped, *nested])
        if each.listing
    ]


@query
def by_any_name(snap: Snapshot, host: Host, start: str) -> dict[str, Source]:
    """The skills and commands. One that waits for a read comes after the others of its name."""
    known = sorted(_invocable(snap, host, start).sources, key=lambda each: each.listed_on is None)
    aliases = {each.trigger.alias: each for each in known if isinstance(each.trigger, OnInvoke)}
    names = {each.name: each for each in known if not each.listed_on}
    waiting = {each.name: each for each in known if each.listed_on}
    return waiting | {alias: each for alias, each in aliases.items() if alias} | names


def search(snap: Snapshot, host: Host, start: str, location: Location) -> Found:
    """The project's files, nearest first, and then the user's."""
    users, *project = _levels(snap, host, start, location)
    return _joined((*project, users))


def _levels(snap: Snapshot, host: Host, start: str, location: Location) -> list[Found]:
    """The user's files, and then those of each folder up to the git root. Without git it goes on to home."""
    if ".git" not in snap.names(project_top(snap, start, GIT_MARKERS)):
        location = location._replace(search=Search.ANCESTORS)
    folders = searched_folders(snap, start, location)
    if snap.inputs.home in folders and snap.inputs.home != snap.root:
        folders = folders[folders.index(snap.inputs.home) + 1 :]
    project = (sources_in(snap, location, folder) for folder in reversed(folders))
    return [host.search_home(snap, start, location), *project]


@query
def _invocable(snap: Snapshot, host: Host, start: str) -> Found:
    """Skills beat commands, the user's beat the project's, and the nearer beat the farther."""
    levels = _levels(snap, host, start, settings.SKILLS)
    skills = [host.read_definitions(snap, start, SourceKind.SKILL, files) for files in levels]
    files = _without_companions(_joined(_levels(snap, host, start, settings.COMMANDS)))
    commands = host.read_definitions(snap, start, SourceKind.COMMAND, files)
    in_order = [each._replace(sources=_by_name(each.sources)) for each in (*skills, commands)]
    return _as_configured(snap, start, _with_free_aliases(_winners(snap, _joined(in_order))))


def _as_configured(snap: Snapshot, start: str, found: Found) -> Found:
    """The settings can switch a definition off, or list less of a skill."""
    overrides = settings.skill_overrides(snap, start)
    sources, skipped = [], list(found.skipped)
    for each in found.sources:
        if isinstance(each.trigger, OnInvoke):
            key, (state, file) = "skillOverrides", overrides.get(each.name, Setting())
            if state in ("name-only", "user-invocable-only") and each.listing:
                each = each._replace(listing=label(each.trigger) if state == "name-only" else None)
        else:
            rule = tool_denial(snap, start, "Agent", "Task", argument=each.name)
            key, (state, file) = "permissions.deny", Setting("off", rule.settings_file) if rule else Setting()
        if state == "off":
            reason = f"{origin(snap, key, Setting(state, file))} switches it off"
            skipped.append(Skip(each.path, Why.DISABLED, reason, cause=file, kind=each.kind))
        else:
            sources.append(each)
    return Found(tuple(sources), tuple(skipped))


def _without_companions(files: Found) -> Found:
    """A `SKILL.md` among the commands hides the files beside it."""
    owners = {paths.parent(each.path): each.path for each in files.sources if is_skill_file(each.path)}
    kept, hidden = [], []
    for file in files.sources:
        owner = owners.get(paths.parent(file.path), file.path)
        if owner == file.path:
            kept.append(file)
        else:
            reason = f"it takes only {code(os.path.basename(owner))} from that folder"
            hidden.append(Skip(file.path, Why.NOT_RECOGNIZED, reason, cause=owner))
    return Found(tuple(kept), (*files.skipped, *hidden))


def _winners(snap: Snapshot, found: Found) -> Found:
    """A file counts once, under its first name. One that is unlisted or waits hides no listed one."""
    once: dict[str, Source] = {}
    skipped = list(found.skipped)
    for each in found.sources:
        first = once.setdefault(each.real, each)
        if first.name != each.name:
            reason = f"it is the same file as {code(snap.label(first.path))}"
            skipped.append(Skip(each.path, Why.ALREADY_SENT, reason, cause=first.path, kind=each.kind))
    ready = first_of_each_name(snap, Found(tuple(each for each in once.values() if not each.listed_on)))
    listed = first_of_each_name(snap, Found(tuple(each for each in once.values() if each.is_listed_at_start)))
    waiting = first_of_each_name(snap, Found(tuple(each for each in once.values() if each.listed_on)))
    kept = {each.path for each in (*ready.sources, *listed.sources, *waiting.sources)}
    skipped += [each for each in (*ready.skipped, *waiting.skipped) if each.path not in kept]
    return Found(tuple(each for each in once.values() if each.path in kept), tuple(skipped))


def _with_free_aliases(found: Found) -> Found:
    taken, sources = {*BUILT_IN, *(each.name for each in found.sources if not each.listed_on)}, []
    for each in found.sources:
        alias = each.trigger.alias if isinstance(each.trigger, OnInvoke) else None
        sources.append(renamed(each, OnInvoke(each.name)) if alias in taken else each)
        taken.update([alias] if alias and not each.listed_on else [])
    return found._replace(sources=tuple(sources))


def _qualified(start: str, skill: Source) -> Source:
    folder = "/".join(paths.segments(skill.path, start)[:-4])
    return renamed(skill, OnInvoke(f"{folder}:{skill.name}"))


def _preload_flaws(snap: Snapshot, host: Host, start: str, header: Header) -> Iterator[Flaw]:
    for name in dict.fromkeys(header.names("skills")):
        if skill := by_any_name(snap, host, start).get(name):
            if header_of(skill).is_on(UNLISTS):
                yield Flaw(
                    Loss.SKILL, f"it does not preload {code(name)}, which the model may not invoke", name
                )
        elif ":" not in name and name not in BUILT_IN and name not in _later_names(snap, host, start):
            yield Flaw(Loss.SKILL, f"it finds no skill {code(name)} to preload", name)


@query
def _later_names(snap: Snapshot, host: Host, start: str) -> set[str]:
    """Of the skills that are below the start, or out of sight."""
    below = (skills_in(snap, host, start, folder) for folder in Load(snap, host, start, ()).subfolders())
    unseen = (each.path for each in _invocable(snap, host, start).skipped if each.why is Why.UNSEEN)
    return {each.name for each in _joined(below).sources} | {
        os.path.basename(paths.parent(x)) for x in unseen
    }


def _by_name(sources: Iterable[Source]) -> tuple[Source, ...]:
    return tuple(
        sorted(sources, key=lambda each: (each.name.lower().translate(_COLLATION), each.name.swapcase()))
    )


def _joined(searches: Iterable[Found]) -> Found:
    found = list(searches)
    sources = tuple(source for each in found for source in each.sources)
    return Found(sources, tuple(skip for each in found for skip in each.skipped))
