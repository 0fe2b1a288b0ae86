"""The paths and scripts that a file names, that are not there, and that git shows were once."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from agents_lsp.analysis.definitions import TOP_FOLDERS, definition_folders, definitions_in
from agents_lsp.analysis.discovery import start_folders
from agents_lsp.analysis.mentions import (
    Resolved,
    candidates,
    listed_part,
    markdown_with_spans,
    mentions_in,
    own_folders,
    section_at,
)
from agents_lsp.analysis.scripts import manifest_at, manifests_lacking
from agents_lsp.analysis.verdicts import InstructionFile, start_in
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Inert
from agents_lsp.syntax.mentions import PathMention
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.script_calls import ScriptCall
from agents_lsp.workspace import paths
from agents_lsp.workspace.evidence import Evidence, Questions, Removal
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT, UNSEEN, Kind
from agents_lsp.workspace.tree import json_object

_MOST_SEARCHES = 100
"""With more names than this, parsing a text is quicker than searching it for each."""
_PLAIN_FOLDERS = regex(r"(?:\w[\w.-]*/)+")
_COMMIT_DIGITS = 10
_ABOUT_BRANCHES = regex(r"\b(?:branch(?:es)?|prefix(?:es)?)\b", re.I)
_PERSONAL = regex(r"\.local(?:\.\w+)?\Z|(?:\A|/)\.env\Z")
"""Files that each user makes. They are often ignored by the user's own git config alone."""
_STAND_IN = regex(r"(?:\A|/)(?:Example|Sample|Your)[A-Z]\w*\.\w+\Z")
"""A framework's placeholder, which goes on serving as an example once it is deleted."""
_FOR_INSTANCES = r"(?i)\b(?:each|every|put|place|store|go|goes)\b[^.,]* (?:in|into|under) `\Z"
_TO_FILL = r"/[\w-]*(?:[<{\[$]|YYYY|NNN|XXX)"


class StalePath(NamedTuple):
    mention: PathMention
    removal: Removal
    new_name: str
    """Spelled from the same folder as the old one. Empty if it was deleted."""


class StaleScript(NamedTuple):
    call: ScriptCall
    removal: Removal
    manifest: str


def questions(snap: Snapshot) -> Questions:
    """What to ask git, for all the files that some host sends."""
    starts = [start_in(snap, folder) for folder in start_folders(snap)]
    starts += [definitions_in(snap, folder) for folder in definition_folders(snap)]
    return merged(questions_in(snap, file) for start in starts for file in start.files.values())


def questions_in(snap: Snapshot, file: InstructionFile) -> Questions:
    own = _git_name(snap, file.path)
    # Git reads names a line at a time.
    if not file.readings or "\n" in own:
        return merged(())
    mentions = mentions_in(snap, file.path)
    missing = (each for mention in mentions.paths for each in _missing(snap, file, mention))
    names = {_git_name(snap, each.target) for each in missing}
    scripts = {
        (_git_name(snap, each), call.name)
        for call in mentions.scripts
        for each in manifests_lacking(snap, file.path, file.bases, call)
    }
    return Questions(
        {name: frozenset([own]) for name in names if "\n" not in name},
        frozenset(script for script in scripts if "\n" not in script[0]),
    )


def merged(all_questions: Iterable[Questions]) -> Questions:
    names, scripts = dict[str, set[str]](), set[tuple[str, str]]()
    for each in all_questions:
        scripts |= each.scripts
        for name, files in each.paths.items():
            names.setdefault(name, set()).update(files)
    return Questions({name: frozenset(files) for name, files in names.items()}, frozenset(scripts))


def stale_paths(snap: Snapshot, file: InstructionFile, evidence: Evidence) -> Iterator[StalePath]:
    if not _may_name_any(snap, file, evidence):
        return
    settled = 0
    for mention in mentions_in(snap, file.path).paths:
        is_asked = mention.name.rstrip("/").rpartition("/")[2] in evidence.last_names
        if mention.span.start < settled or not (is_asked or " " in mention.name):
            continue
        missing = _missing(snap, file, mention)
        proved = next((each for each in missing if _git_name(snap, each.target) in evidence.paths), None)
        if proved or not missing:
            # The words of a name with spaces are no paths of their own.
            settled = mention.span.end
        if proved and not (
            _may_be_elsewhere(snap, missing) or _is_known_to_be_absent(snap, file.path, mention.span)
        ):
            removal = evidence.paths[_git_name(snap, proved.target)]
            successor = paths.resolve(snap.root, removal.successor)
            is_there = removal.successor and snap.entry(successor).kind not in (Kind.MISSING, Kind.IGNORED)
            new_name = mention.spelling_of(paths.relative(successor, proved.base)) if is_there else ""
            is_doubtful = _may_be_a_coincidence(snap, file, mention, removal, new_name)
            if not (is_doubtful or _may_mean_another(snap, file, mention, proved, removal)):
                yield StalePath(mention, removal, new_name)


def stale_scripts(snap: Snapshot, file: InstructionFile, evidence: Evidence) -> Iterator[StaleScript]:
    if not _may_name_any(snap, file, evidence):
        return
    for call in mentions_in(snap, file.path).scripts:
        if call.name not in evidence.last_names:
            continue
        for manifest in manifests_lacking(snap, file.path, file.bases, call):
            if removal := evidence.scripts.get((_git_name(snap, manifest), call.name)):
                if removal.successor not in manifest_at(snap, manifest).scripts:
                    removal = removal._replace(successor="")
                if not _is_known_to_be_absent(snap, file.path, call.span):
                    yield StaleScript(call, removal, manifest)
                break


def when(removal: Removal) -> str:
    """Words that follow "was deleted"."""
    if removal.commit:
        return f"in commit {removal.commit[:_COMMIT_DIGITS]}"
    return f"since {removal.since}" if removal.since else "in a change that is not committed yet"


def _may_name_any(snap: Snapshot, file: InstructionFile, evidence: Evidence) -> bool:
    """Spares most files the parsing: each name is absent, or ends a plain path that leads elsewhere."""
    if not file.readings or len(evidence.last_names) > _MOST_SEARCHES:
        return bool(file.readings)
    for name in evidence.last_names:
        for before, after in pairwise(file.content.text.split(name)):
            lead = before.rpartition("`")[2]
            is_plain = after[:1] == "`" and _PLAIN_FOLDERS.fullmatch(lead)
            if not is_plain or _may_lead_to_one(snap, file, lead + name, evidence):
                return True
    return False


def _may_lead_to_one(snap: Snapshot, file: InstructionFile, name: str, evidence: Evidence) -> bool:
    own, text = own_folders(snap, file.path, file.bases), file.content.text.lower()
    for folder in own:
        part = listed_part(snap, target := paths.resolve(folder, name))
        if _git_name(snap, snap.entry(part).real + target[len(part) :]) in evidence.paths:
            return True
    # From any other folder, only if the text speaks of that.
    for holder in (each.removesuffix(f"/{name}") for each in evidence.paths if each.endswith(f"/{name}")):
        declared = json_object(snap, paths.resolve(snap.root, f"{holder}/package.json")).get("name")
        if any(str(each).lower() in text for each in (holder.rpartition("/")[2], declared) if each):
            return True
    return False


def _missing(snap: Snapshot, file: InstructionFile, mention: PathMention) -> list[Resolved]:
    """Where it was looked for, with links followed. Empty if it is there."""
    missing = []
    for base, target in candidates(snap, file.path, file.bases, mention):
        if paths.is_within(target, snap.root):
            part = listed_part(snap, target)
            kind, real = snap.entry(part)
            if part == target and kind is not Kind.MISSING:
                return []
            if paths.is_within(real, snap.root):
                missing.append(Resolved(base, real + target[len(part) :]))
    return missing


def _may_be_elsewhere(snap: Snapshot, missing: list[Resolved]) -> bool:
    """Whether another checkout may have it: it is git-ignored, or left out of this one."""
    return any(snap.is_folder(base) and snap.entry(target).kind in UNSEEN for base, target in missing)


def _may_be_a_coincidence(
    snap: Snapshot, file: InstructionFile, mention: PathMention, removal: Removal, new_name: str
) -> bool:
    """Whether the text may be right although git once held something of that name."""
    name, text, lines = mention.name, file.content.text, snap.lines(file.path)
    line, stem = lines.line(lines.line_of(mention.span.start)), name.removeprefix("./").strip("/")
    is_file, is_short = "." in stem.rpartition("/")[2] and name[-1] != "/", "/" not in stem
    is_route = name[0] == "/" != name[-1] and not is_file
    is_branch_prefix = is_short and not is_file and _ABOUT_BRANCHES.search(line)
    tells_of_the_move = new_name and f"`{new_name}`" in line
    if is_route or is_branch_prefix or tells_of_the_move or _PERSONAL.search(name) or _STAND_IN.search(name):
        return True
    # A folder that the model is told to fill need not be there.
    if not (is_file or new_name) and (
        removal.comes_and_goes
        or re.search(_FOR_INSTANCES, line.partition(name)[0])
        or re.search(re.escape(stem) + _TO_FILL, text)
    ):
        return True
    if removal.texts is None or (is_file and not is_short):
        return False
    # A common name is only known to mean this very thing if the text had it while that was there.
    before = removal.texts.get(_git_name(snap, file.path))
    if before is None:
        return file.definition is not None or (is_short and not is_file)
    return name not in before


def _may_mean_another(
    snap: Snapshot, file: InstructionFile, mention: PathMention, proved: Resolved, removal: Removal
) -> bool:
    """A name may be short for a longer path: any of its name, or one in a folder that the text speaks of."""
    if mention.name.startswith(("/", "../")):
        return False
    name, below = mention.name.removeprefix("./").rstrip("/"), _git_name(snap, proved.base)
    is_bare = "/" not in mention.name.rstrip("/") and not mention.is_literal
    # An agent has a file of that name in the user's home too.
    if is_bare and os.path.basename(proved.base) in TOP_FOLDERS:
        return True
    # Such a name never said where the file is, unless that was beside the text or above it.
    is_unplaced = is_bare and proved.base not in own_folders(snap, file.path, file.bases)
    if is_unplaced and removal.successor.endswith(f"/{name}"):
        return True
    for other in _tracked_as(snap, name):
        if other.startswith(below) and other != removal.successor:
            holder = other.removesuffix(f"/{name}").rpartition("/")[2]
            text = file.content.text
            is_spoken_of = holder in text and re.search(rf"(?<![\w-]){re.escape(holder)}(?![\w-])", text)
            if (is_bare or is_spoken_of) and snap.entry(paths.resolve(snap.root, other)).kind not in ABSENT:
                return True
    return False


@query
def _tracked_as(snap: Snapshot, name: str) -> frozenset[str]:
    """The tracked files and folders whose paths end in this name."""
    part, evidence = f"/{name}/", snap.evidence()
    holding = (f"{each}/" for each in (evidence.tracked if evidence else ()) if name in each)
    return frozenset(each[: each.rindex(part) + len(part) - 1] for each in holding if part in each)


def _is_known_to_be_absent(snap: Snapshot, path: str, name: Span) -> bool:
    from agents_lsp.syntax.absence import is_about_the_past, is_said_to_be_absent, is_shown_as_absent

    text, region = snap.read(path).text, markdown_with_spans(snap, path).region_at(name.start)
    if any(is_about_the_past(text[slice(*each)]) for each in section_at(snap, path, name.start).headings):
        return True
    line = snap.lines(path).span(snap.lines(path).line_of(name.start))
    start = region.span.start if region and region.kind is Inert.CODE_SPAN else name.start
    if is_about_the_past(text[line.start : name.start]) or is_shown_as_absent(text, start):
        return True
    if region and region.kind is Inert.CODE_SPAN:
        return is_said_to_be_absent(text, region.span)
    comment = text[name.end : line.end].partition(" #")[2]
    return is_said_to_be_absent(comment, Span(0, 0))


def _git_name(snap: Snapshot, path: str) -> str:
    return path[len(snap.root) :].lstrip(os.sep).replace(os.sep, "/")
