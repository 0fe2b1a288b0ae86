"""The paths and scripts that a file names, that are not there, and that git shows were once."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.analysis.definitions import definition_folders, definitions_in
from agents_lsp.analysis.discovery import start_folders
from agents_lsp.analysis.mentions import Resolved, candidates, markdown_with_spans, mentions_in, section_at
from agents_lsp.analysis.scripts import manifest_at, manifests_lacking
from agents_lsp.analysis.verdicts import InstructionFile, start_in
from agents_lsp.syntax.absence import is_about_the_past, is_said_to_be_absent
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Inert
from agents_lsp.syntax.mentions import PathMention
from agents_lsp.syntax.script_calls import ScriptCall
from agents_lsp.workspace import paths
from agents_lsp.workspace.evidence import Evidence, Questions, Removal
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT, Kind

_MOST_SEARCHES = 100
"""With more names than this, parsing a text is quicker than searching it for each."""
_COMMIT_DIGITS = 10
_ABOUT_BRANCHES = re.compile(r"\b(?:branch(?:es)?|prefix(?:es)?)\b", re.I)
_PERSONAL = re.compile(r"\.local(?:\.\w+)?\Z|(?:\A|/)\.env\Z")
"""Files that each user makes. They are often ignored by the user's own git config alone."""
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
    names, scripts = dict[str, set[str]](), set[tuple[str, str]]()
    for file in (file for start in starts for file in start.files.values() if file.readings):
        mentions = mentions_in(snap, file.path)
        for mention in mentions.paths:
            for each in _missing(snap, file, mention):
                names.setdefault(_git_name(snap, each.target), set()).add(_git_name(snap, file.path))
        for call in mentions.scripts:
            lacking = manifests_lacking(snap, file.path, file.bases, call)
            scripts.update((_git_name(snap, each), call.name) for each in lacking)
    # Git reads names a line at a time.
    return Questions(
        {name: frozenset(files) for name, files in names.items() if "\n" not in name + "".join(files)},
        frozenset(script for script in scripts if "\n" not in script[0]),
    )


def stale_paths(snap: Snapshot, file: InstructionFile, evidence: Evidence) -> Iterator[StalePath]:
    if not evidence.paths or not _may_name_any(file, evidence):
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
        if proved and not _is_known_to_be_absent(snap, file.path, mention.span):
            removal = evidence.paths[_git_name(snap, proved.target)]
            successor = paths.resolve(snap.root, removal.successor)
            is_there = removal.successor and snap.entry(successor).kind not in (Kind.MISSING, Kind.IGNORED)
            new_name = _spelled_like(mention.name, paths.relative(successor, proved.base)) if is_there else ""
            is_doubtful = _may_be_a_coincidence(snap, file, mention, removal, new_name)
            if not (is_doubtful or _may_mean_another(snap, file, mention, proved, removal)):
                yield StalePath(mention, removal, new_name)


def stale_scripts(snap: Snapshot, file: InstructionFile, evidence: Evidence) -> Iterator[StaleScript]:
    if not evidence.scripts or not _may_name_any(file, evidence):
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


def _may_name_any(file: InstructionFile, evidence: Evidence) -> bool:
    text, names = file.content.text, evidence.last_names
    return bool(file.readings) and (len(names) > _MOST_SEARCHES or any(name in text for name in names))


def _missing(snap: Snapshot, file: InstructionFile, mention: PathMention) -> list[Resolved]:
    """Where it was looked for. Empty if it is there, or may be on another machine."""
    missing = []
    for each in candidates(snap, file.path, file.bases, mention):
        kind, real = snap.entry(each.target)
        if kind is Kind.MISSING:
            missing.append(each if real == each.target else each._replace(target=real))
        elif kind not in ABSENT or (kind is not Kind.OUTSIDE and snap.is_folder(each.base)):
            return []
    return missing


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
    if is_route or is_branch_prefix or tells_of_the_move or _PERSONAL.search(name):
        return True
    # A folder that the model is told to fill need not be there.
    if not (is_file or new_name) and (removal.comes_and_goes or re.search(re.escape(stem) + _TO_FILL, text)):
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
    is_bare = "/" not in mention.name.rstrip("/") and not mention.in_command
    for other in _by_last_name(snap).get(name.rpartition("/")[2], ()):
        if other.endswith(f"/{name}") and other.startswith(below) and other != removal.successor:
            holder = other.removesuffix(f"/{name}").rpartition("/")[2]
            is_spoken_of = re.search(rf"(?<![\w-]){re.escape(holder)}(?![\w-])", file.content.text)
            if (is_bare or is_spoken_of) and snap.entry(paths.resolve(snap.root, other)).kind not in ABSENT:
                return True
    return False


@query
def _by_last_name(snap: Snapshot) -> dict[str, list[str]]:
    """The tracked files and their folders."""
    found: dict[str, list[str]] = {}
    seen = {""}
    for name in snap.tracked_files():
        while name not in seen:
            seen.add(name)
            above, _, last = name.rpartition("/")
            found.setdefault(last, []).append(name)
            name = above
    return found


def _is_known_to_be_absent(snap: Snapshot, path: str, name: Span) -> bool:
    text, region = snap.read(path).text, markdown_with_spans(snap, path).region_at(name.start)
    if any(is_about_the_past(text[slice(*each)]) for each in section_at(snap, path, name.start).headings):
        return True
    line = snap.lines(path).span(snap.lines(path).line_of(name.start))
    if is_about_the_past(text[line.start : name.start]):
        return True
    if region and region.kind is Inert.CODE_SPAN:
        return is_said_to_be_absent(text, region.span)
    comment = text[name.end : line.end].partition(" #")[2]
    return is_said_to_be_absent(comment, Span(0, 0))


def _spelled_like(old: str, new: str) -> str:
    lead = "/" if old.startswith("/") else "./" if old.startswith("./") and not new.startswith("../") else ""
    return lead + new + "/" * old.endswith("/")


def _git_name(snap: Snapshot, path: str) -> str:
    return path[len(snap.root) :].lstrip(os.sep).replace(os.sep, "/")
