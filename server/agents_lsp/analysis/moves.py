"""The edits that keep refs, links and paths working when files move."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from agents_lsp.analysis.definitions import definitions_in, likely_folders
from agents_lsp.analysis.discovery import project_folder
from agents_lsp.analysis.movable import is_left_out
from agents_lsp.analysis.named_paths import path_edits
from agents_lsp.analysis.notation import base_of, split_variable, variables
from agents_lsp.analysis.referrers import all_starts
from agents_lsp.analysis.spelling import name_for, spell
from agents_lsp.analysis.verdicts import InstructionFile, Start, start_in, verdicts
from agents_lsp.hosts.base import Host
from agents_lsp.model.edits import Edit
from agents_lsp.model.sources import Import
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import local_path
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.editable import hard_link_id, why_not_editable
from agents_lsp.workspace.moves import MovedSnapshot, Moves
from agents_lsp.workspace.refs import Ref, markdown_of, target_of
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_SPECIAL_IN_LINKS = "%#?<>()"
_PLAIN_NAME = regex(r"\S*[A-Za-z0-9_/]")


class Rewrite(NamedTuple):
    """Of one instruction file, named as it is before the moves."""

    path: str
    edits: list[Edit]
    text: str
    """With the edits made."""
    unverified: list[str]
    """New names for which no spelling is known to suit every host. They are written all the same."""
    obstacle: str | None = None
    """Why the edits must not be made, worded to follow the file's name."""


def rewrites_for(snap: Snapshot, moves: Moves) -> list[Rewrite]:
    """`snap` has to reach the whole machine."""
    files: dict[str, tuple[Start, InstructionFile]] = {}
    views: dict[str, dict[tuple[str, ...], tuple[Start, InstructionFile]]] = {}
    for start in all_starts(snap):
        for file in start.files.values():
            views.setdefault(file.path, {}).setdefault(file.bases, (start, file))
            # A file's own start knows best who reads it.
            if file.path not in files or (files[file.path][1].is_imported and not file.is_imported):
                files[file.path] = (start, file)
    rewriter = _Rewriter(snap, moves)
    # Parents go first, because a spelling that they take is lost to the files below.
    in_order = sorted(files.values(), key=lambda pair: len(rewriter.start_after(*pair)))
    rewrites = {}
    for start, file in in_order:
        elsewhere = [view for bases, view in views[file.path].items() if bases != file.bases]
        if rewrite := rewriter.rewrite(start, file, elsewhere):
            rewrites[file.path] = rewrite
    if linked := {found for path in rewrites if (found := hard_link_id(path))}:
        twins: dict[object, list[str]] = {}
        for path in files:
            twins.setdefault(hard_link_id(path), []).append(path)
        for file_id in linked:
            _keep_one(snap, rewrites, twins.get(file_id, []))
    return [*rewrites.values()]


def _keep_one(snap: Snapshot, rewrites: dict[str, Rewrite], names: list[str]) -> None:
    """Hard links are one file: it is edited once, and only if all its names need the same text."""
    texts = {rewrites[path].text if path in rewrites else snap.read(path).text for path in names}
    found = [rewrites.pop(path) for path in names if path in rewrites]
    if kept := max(found, key=lambda each: each.path in snap.buffers, default=None):
        if len(texts) > 1:
            other = code(snap.label(next(path for path in names if path != kept.path)))
            kept = kept._replace(obstacle=f"is one file with {other} (a hard link), which needs other text")
        rewrites[kept.path] = kept


class _Rewriter:
    def __init__(self, snap: Snapshot, moves: Moves) -> None:
        self._before, self._moves, self._after = snap, moves, MovedSnapshot(snap, moves)
        self._names_in_play: set[str] = set()
        """Those that are new, or in a file that moves. An equal name elsewhere may no longer load."""

    def start_after(self, start: Start, file: InstructionFile) -> str:
        if file.definition:
            # It may have moved to another project. If a link leads to it, the link's project counts.
            is_nearest = next(likely_folders(self._before, file.path), None) == start.folder
            projects = likely_folders(self._after, self._moves.after(file.path)) if is_nearest else iter(())
            return next(projects, self._moves.after(start.folder))
        if file.is_imported or not paths.is_within(file.path, start.folder):
            return self._moves.after(start.folder)
        return project_folder(paths.parent(self._moves.after(file.path)))

    def rewrite(
        self, start: Start, file: InstructionFile, elsewhere: list[tuple[Start, InstructionFile]]
    ) -> Rewrite | None:
        """`elsewhere` is the same file as symbolic links in other folders show it."""
        edits, unverified = [*self._link_edits(file)], []
        text, new_path = file.content.text, self._moves.after(file.path)
        chosen = {ref.span: self._respelled(start, file, ref) for ref in _refs_to_keep(self._before, file)}
        settled = {ref.span for ref in file.refs if ref.entry.kind is not Kind.MISSING}
        for other_start, other in elsewhere:
            for ref in (each for each in other.refs if each.entry.kind is not Kind.MISSING):
                wanted = self._respelled(other_start, other, ref)
                if ref.span not in settled:
                    chosen[ref.span] = wanted
                    settled.add(ref.span)
                elif self._loaders(other, ref) and not _is_same_ref(wanted[0], chosen[ref.span][0]):
                    return Rewrite(
                        file.path, [], text, [], "is also read in another folder, which needs other text"
                    )
        for span, (written, is_sure) in chosen.items():
            if written != text[slice(*span)]:
                edits.append(Edit(file.path, span, written))
                unverified += [] if is_sure else [written]
        named = [*path_edits(self._before, file, self._moves, self._target_after)]
        obstacle = why_not_editable(self._before, file.path) if edits or named else None
        # A path in backticks loads nothing, so a file that is never edited need not stop the move for it.
        if not obstacle:
            edits += [each for each in named if not any(span.holds(each.span.start) for span in chosen)]
        if not edits:
            return None
        for edit in sorted(edits, reverse=True):
            text = text[: edit.span.start] + edit.text + text[edit.span.end :]
        # No spelling in a definition bears on another file.
        if not (obstacle or file.definition):
            self._after.set_buffer(new_path, text)
        return Rewrite(file.path, edits, text, unverified, obstacle)

    def _respelled(self, start: Start, file: InstructionFile, ref: Ref) -> tuple[str, bool]:
        """The ref's text after the moves, and whether each host that loaded it still will."""
        before, after = self._before, self._after
        written = file.content.text[slice(*ref.span)]
        if split_variable(file, ref.name)[0]:
            return self._with_variable(start, file, ref)
        base = base_of(before, file, ref)
        is_from_project = file.definition and base == start.folder
        base = self.start_after(start, file) if is_from_project else self._base_after(file, base)
        target, reached = self._target_after(ref.target), target_of(after, base, ref.name)
        if ref.entry.kind is Kind.MISSING and after.entry(reached).kind is not Kind.MISSING:
            return written, True
        has_moved = self._moves.after(file.path) != file.path
        if target == reached and not has_moved and ref.name not in self._names_in_play:
            return written, True
        loaders = self._loaders(file, ref)
        new_start = (definitions_in if file.definition else start_in)(after, self.start_after(start, file))
        known = new_start.files.get(self._moves.after(file.path))
        readings = tuple(each for each in known.readings if each.host in loaders) if known else ()
        moved = file._replace(path=self._moves.after(file.path), bases=(base,), readings=readings, skips=())
        name = ref.name if target == reached else _name_like(after, moved, target, ref.name)
        self._names_in_play |= {name, "./" + name}
        if target == reached and all(
            _still_loads(each.source.imports.get(ref.span.start)) for each in readings
        ):
            return written, True
        if file.definition and written.startswith("@{"):
            return f"@{{{name}}}", not readings or spell(after, moved, ref.span, name, target) is not None
        if spelled := spell(after, moved, ref.span, name, target):
            return spelled, True
        return (f'@"{name}"' if " " in name else f"@{name}"), False

    def _with_variable(self, start: Start, file: InstructionFile, ref: Ref) -> tuple[str, bool]:
        """The variable stays, and the path after it follows the target."""
        written, (variable, rest) = file.content.text[slice(*ref.span)], split_variable(file, ref.name)
        rest, mark, fragment = rest.partition("#")
        folder = variables(file)[variable]
        # Of a linked folder, it is the real one that moves. A `..` still goes by the link.
        tops = [
            self.start_after(start, file) if folder == start.folder else self._base_after(file, each)
            for each in (self._before.entry(folder).real, folder)
        ]
        is_inside = paths.is_within(ref.target, folder)
        old = paths.resolve(self._before.entry(folder).real, rest.lstrip("/")) if is_inside else ref.target
        target = self._target_after(old)
        top = tops[0] if paths.is_within(target, tops[0]) else tops[1]
        if target == paths.resolve(top, rest.lstrip("/")):
            return written, True
        name = f"{variable}/{paths.relative(target, top)}{'/' * rest.endswith('/')}"
        # Without quotes, a host may end the name early.
        quote = "" if _PLAIN_NAME.fullmatch(name) and not written.startswith('@"') else '"'
        return f"@{quote}{name}{mark}{fragment}{quote}", "#" not in name

    def _loaders(self, file: InstructionFile, ref: Ref) -> set[Host]:
        return {each.reading.host for each in verdicts(self._before, file, ref) if _still_loads(each.found)}

    def _link_edits(self, file: InstructionFile) -> Iterator[Edit]:
        text = file.content.text
        if "]" not in text or not paths.is_markdown(file.path):
            return
        for link in markdown_of(self._before, file.path).links:
            written = local_path(link.destination)
            opening = max(text.rfind(mark, *link.span) for mark in ("](", "]:"))
            at = text.find(written, opening, link.span.end)
            if written and at >= 0 and (name := self._relinked(file, unquote(written))):
                escaped = _escaped(name, like=written, in_brackets=text[at - 1] == "<")
                yield Edit(file.path, Span(at, at + len(written)), escaped)

    def _relinked(self, file: InstructionFile, name: str) -> str | None:
        """A link's new path, if it needs one. A link that leads nowhere may be a site's route, and stays."""
        is_rooted = name.startswith("/")
        # A link starts at its file, although the refs of a definition do not.
        bases = (paths.parent(file.path), *file.bases) if file.definition else file.bases
        for base in (self._before.root,) if is_rooted else bases:
            old = paths.resolve(base, name.lstrip("/"))
            if self._before.entry(old).kind is Kind.MISSING and not is_left_out(self._before, old):
                continue
            new_base = self._moves.after(base) if is_rooted else self._base_after(file, base)
            target = self._target_after(old)
            if target == paths.resolve(new_base, name.lstrip("/")):
                return None
            new = paths.relative(target, new_base)
            lead = (
                "/" if is_rooted else "./" if name.startswith("./") and new.split("/")[0].strip(".") else ""
            )
            return lead + new + ("/" if name.endswith("/") else "")
        return None

    def _base_after(self, file: InstructionFile, base: str) -> str:
        is_own_folder = base == paths.parent(file.path)
        return paths.parent(self._moves.after(file.path)) if is_own_folder else self._moves.after(base)

    def _target_after(self, target: str) -> str:
        """A symbolic link does not follow what it leads to, so a name that ran through it has to."""
        if is_left_out(self._before, target):
            return target  # It is not on disk, so it does not move with its folder.
        entry = self._before.entry
        named = paths.child(entry(paths.parent(target)).real, os.path.basename(target))
        for path in (target, named, entry(target).real):
            if (new := self._moves.after(path)) != path:
                return new
        return target


def _is_same_ref(one: str, other: str) -> bool:
    return one.replace("@./", "@") == other.replace("@./", "@")


def _refs_to_keep(snap: Snapshot, file: InstructionFile) -> Iterable[Ref]:
    """In a definition a host may also load what stands in code, and a reader takes for no ref."""
    refs = {ref.span.start: ref for ref in file.refs}
    for reading in file.readings if file.definition else ():
        for at, found in reading.source.imports.items():
            name = found.spelling.partition("#")[0]
            if at not in refs and found.files and file.content.text.startswith(name, at + 1):
                refs[at] = Ref(Span(at, at + 1 + len(name)), name, found.target, snap.entry(found.target))
    return refs.values()


def _name_like(snap: Snapshot, file: InstructionFile, target: str, like: str) -> str:
    if paths.is_absolute(like):
        return target.replace(os.sep, "/") + ("/" if like.endswith("/") else "")
    return name_for(snap, file, target, like)


def _still_loads(found: Import | None) -> bool:
    return found is not None and bool(found.files)


def _escaped(name: str, *, like: str, in_brackets: bool) -> str:
    if like.isascii() and not unquote(like).isascii():
        return quote(name)
    special = _SPECIAL_IN_LINKS if in_brackets else _SPECIAL_IN_LINKS + " "
    return "".join(quote(char) if char in special else char for char in name)
