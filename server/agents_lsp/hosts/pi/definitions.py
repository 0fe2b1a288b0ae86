"""The skills and prompt templates of a start, and what typing one of them sends."""

from collections.abc import Iterator, Sequence

from agents_lsp.hosts.base import Added, Host
from agents_lsp.hosts.definitions import first_of_each_name, named
from agents_lsp.hosts.pi.resources.model import Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.resolve import ignored_skills, mentions, project_resources, resources
from agents_lsp.hosts.pi.settings import is_trusted
from agents_lsp.hosts.pi.skills import invoke_skill
from agents_lsp.hosts.pi.templates import invoke_template
from agents_lsp.hosts.search import entry_source
from agents_lsp.model.sources import Found, OnInvoke, Reason, Skip, Source, SourceKind, Why
from agents_lsp.workspace.snapshot import Snapshot

_TYPES = {SourceKind.SKILL: ResourceType.SKILLS, SourceKind.COMMAND: ResourceType.PROMPTS}
_SKILL_PREFIX = "skill:"


def find_definitions(host: Host, snap: Snapshot, start: str) -> Found:
    """A skill and a template can share a name, as a skill is typed with a prefix."""
    skills, templates = (_find(host, snap, start, kind) for kind in _TYPES)
    reason = "`disable-model-invocation` hides it from the model"
    hidden = (
        Skip(each.path, Why.DEFERRED, reason, when="once it is typed", tokens=each.tokens, kind=each.kind)
        for each in skills.sources
        if each.listing is None
    )
    return skills.then(Found((), tuple(hidden))).then(templates)


def invoke(available: Sequence[Source], typed: str, arguments: str) -> Added | None:
    """A bare name that no template has is taken for a skill's."""
    name = typed.removeprefix("/")
    skills, templates = ([each for each in available if each.kind is kind] for kind in _TYPES)
    if template := named(templates, name, OnInvoke):
        return invoke_template(template, arguments)
    skill = named(skills, name.removeprefix(_SKILL_PREFIX), OnInvoke)
    return invoke_skill(skill, arguments) if skill else None


def _find(host: Host, snap: Snapshot, start: str, kind: SourceKind) -> Found:
    files, skipped = [], []
    for resource in resources(snap, start, _TYPES[kind]):
        # A package that is not there may hold none at all, and has a note of its own.
        if resource.presence is Presence.UNSEEN or _is_absent_package(resource):
            continue
        path = resource.path
        if resource.presence is Presence.MISSING:
            skipped.append(Skip(path, Why.MISSING, f"it is listed as a {kind}, but does not exist"))
        elif not path.endswith(".md"):
            skipped.append(Skip(path, Why.FILE_TYPE, f"the name of a {kind}'s file must end in `.md`"))
        else:
            files.append(entry_source(snap, kind, path))
    found = first_of_each_name(
        snap, host.read_definitions(snap, start, kind, Found(tuple(files), tuple(skipped)))
    )
    return found.then(Found((), tuple(_never_read(snap, start, kind))))


def _is_absent_package(resource: Resource) -> bool:
    is_package = resource.listing is not None and resource.listing.keys[0] == "packages"
    return is_package and resource.presence is Presence.MISSING


def _never_read(snap: Snapshot, start: str, kind: SourceKind) -> Iterator[Skip]:
    wanted = _TYPES[kind]
    untrusted = [] if is_trusted(snap, start) else project_resources(snap, start, wanted)
    reasons = {
        Reason(Why.DISABLED, "a pattern in the settings turns it off"): [
            each.path for each in mentions(snap, start, wanted) if not each.enabled
        ],
        Reason(Why.UNTRUSTED, "the project is not trusted"): [each.path for each in untrusted],
        Reason(Why.DISABLED, "an ignore file in its skills folder covers it"): (
            ignored_skills(snap, start) if kind is SourceKind.SKILL else []
        ),
    }
    told = {snap.entry(each.path).real for each in resources(snap, start, wanted)}
    for reason, files in reasons.items():
        for path in filter(snap.is_file, files):
            if (real := snap.entry(path).real) not in told:
                told.add(real)
                yield Skip(path, *reason, kind=kind)
