"""What a file among the definitions is there for, where it is not simply one of the project's own."""

import os
import re

from agents_lsp.analysis.definitions import definitions_in
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object, submodules

# Compiled on first use, as most runs of `check` need none of these.
_FOR_PEOPLE = (
    r"[._].*|(?i:(?:readme|index|changelog|license|contributing|notes|todo|overview|template|example)"
    r"(?:[._-][a-z]{2})*)|(?i:.*[._-](?:template|example|sample|disabled|bak|old))|[A-Z][A-Z0-9_-]+"
)
_SET_ASIDE = (
    r"(?i)[._].*|(?:.*[._-])?(?:reference|doc|template|example|sample|asset|resource|script|shared"
    r"|common|partial|include|snippet|lib|fixture|testdata|archived?|disabled"
    r"|deprecated|backup|bak|old|draft|inactive)s?"
)
_VENDOR_FOLDER = r"(?i)_?(?:vendor(?:ed|s)?|third[-_]?party|external|upstream)"
_LICENCE = r"(?i)(?:licen[cs]e|copying)(?:[.-].*)?"
_LOCK_FILES = ("skills-lock.json", ".skill-lock.json", ".agents/.skill-lock.json", ".clawhub/lock.json")
_FILE_NAME = r"(?<![\w./-])[\w./-]{1,300}\.(?:md[xc]?|markdown|txt|toml)\b"


def is_for_people(path: str) -> bool:
    """By its name: a README, an index, a template."""
    stem = os.path.splitext(os.path.basename(path))[0]
    return stem != "SKILL" and re.fullmatch(_FOR_PEOPLE, stem) is not None


def is_set_aside(folders: list[str]) -> bool:
    """Whether one of the names is that of a folder for supporting or retired files."""
    return any(map(re.compile(_SET_ASIDE).fullmatch, folders))


def has_header(text: str) -> bool:
    """Whether the author gave it the frontmatter of a definition, however faulty."""
    from agents_lsp.syntax.loose_frontmatter import find_block

    block = find_block(text)
    return bool(block and (block.field("name") or block.field("description")))


def is_supporting(snap: Snapshot, project: str, path: str) -> bool:
    """A host takes it for a definition, but its author did not."""
    folder, name = os.path.split(path)
    if name == "SKILL.md":
        above = paths.ancestors(paths.parent(folder), project)
        return any("SKILL.md" in snap.names(each) for each in above) and not has_header(snap.read(path).text)
    if has_header(snap.read(path).text) or not paths.is_markdown(path):
        return name.lower() == "readme.md"
    is_aside = is_for_people(path) or is_set_aside(paths.segments(folder, project)[2:])
    return is_aside or path in named_by_definitions(snap, project)


@query
def named_by_definitions(snap: Snapshot, project: str) -> frozenset[str]:
    """The paths that the definitions which load may tell the model to read."""
    found = set()
    for file in definitions_in(snap, project).files.values():
        if file.readings:
            names = {name.lstrip("/") for name in re.findall(_FILE_NAME, file.content.text)}
            bases = {snap.root, *file.bases}
            found |= {paths.resolve(base, name) for base in bases for name in names} - {file.path}
    return frozenset(found)


def is_vendored(snap: Snapshot, project: str, path: str) -> bool:
    """Someone else's text, which the next update would overwrite."""
    folder, name = os.path.split(path)
    if any(
        map(
            re.compile(_VENDOR_FOLDER).fullmatch,
            paths.segments(folder, snap.root)[: -1 if name == "SKILL.md" else None],
        )
    ):
        return True
    if any(paths.is_within(path, each) for each in submodules(snap)):
        return True
    above = [each for each in paths.ancestors(folder, snap.root) if not paths.is_within(project, each)]
    if any(".git" in snap.names(each) for each in above):
        return True
    skills = [each for each in above if "SKILL.md" in snap.names(each)]
    return any(
        os.path.basename(each) in _installed(snap, project)
        or any(map(re.compile(_LICENCE).fullmatch, snap.names(each)))
        for each in skills
    )


@query
def _installed(snap: Snapshot, project: str) -> frozenset[str]:
    """The skills that an installer's lock file has from elsewhere."""
    locks = (
        json_object(snap, paths.resolve(top, name)) for top in {project, snap.root} for name in _LOCK_FILES
    )
    return frozenset(
        name
        for lock in locks
        if isinstance(skills := lock.get("skills"), dict)
        for name, entry in skills.items()
        if not (isinstance(entry, dict) and entry.get("sourceType") == "local")
    )
