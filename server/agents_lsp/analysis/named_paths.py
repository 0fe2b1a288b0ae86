"""The paths in backticks and in commands that lead somewhere, and the edits that make them follow a move."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from agents_lsp.analysis.mentions import candidates, mentions_in, own_folders, resolve
from agents_lsp.analysis.verdicts import InstructionFile
from agents_lsp.model.edits import Edit
from agents_lsp.syntax.mentions import PathMention
from agents_lsp.workspace import paths
from agents_lsp.workspace.moves import Moves
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT
from agents_lsp.workspace.tree import tree


class NamedPath(NamedTuple):
    mention: PathMention
    base: str
    target: str

    def as_ref(self, snap: Snapshot) -> Ref:
        return Ref(self.mention.span, self.mention.name, self.target, snap.entry(self.target))


def named_paths(snap: Snapshot, file: InstructionFile, at: int | None = None) -> Iterator[NamedPath]:
    """All in the file, or the one at an offset."""
    settled = 0
    for mention in mentions_in(snap, file.path).paths:
        is_wanted = mention.span.start >= settled and (at is None or mention.span.holds(at))
        if is_wanted and (found := resolve(snap, file.path, file.bases, mention)):
            # The words of a name with spaces are no paths of their own.
            settled = mention.span.end
            yield NamedPath(mention, *found)


def is_ambiguous(snap: Snapshot, file: InstructionFile, named: NamedPath) -> bool:
    """Whether it could as well mean another file. In prose, `index.ts` may mean any of that name."""
    mention = named.mention
    if "/" in mention.name or mention.is_literal:
        found = candidates(snap, file.path, file.bases, mention)
        # A name such as `./a.md` says where it starts.
        others = [] if _starts_at_file(named, file) else [each.target for each in found]
    else:
        name = os.path.basename(named.target)
        others = [paths.child(each, name) for each in tree(snap).folders if name in snap.shared.names(each)]
    meant = snap.entry(named.target).real
    return any(
        snap.shared.entry(each).kind not in ABSENT and snap.entry(each).real != meant for each in others
    )


def path_edits(
    snap: Snapshot, file: InstructionFile, moves: Moves, target_after: Callable[[str], str]
) -> Iterator[Edit]:
    signs = ("../", *map(os.path.basename, moves.new_by_old))
    if moves.after(file.path) == file.path and not any(sign in file.content.text for sign in signs):
        return
    for named in named_paths(snap, file):
        mention, base, target = (
            named.mention,
            _base_after(snap, file, named, moves),
            target_after(named.target),
        )
        if target in (base, paths.resolve(base, mention.name.lstrip("/"))):
            continue
        name = mention.spelling_of(paths.relative(target, base))
        if mention.can_hold(name) and not is_ambiguous(snap, file, named):
            yield Edit(file.path, mention.span, name)


def _base_after(snap: Snapshot, file: InstructionFile, named: NamedPath, moves: Moves) -> str:
    """The author's base stays, unless it was a folder around the file, and the file leaves it."""
    base, folder = moves.after(named.base), paths.parent(moves.after(file.path))
    if named.base == snap.root or named.base not in own_folders(snap, file.path, ()) or named.mention.folder:
        return base
    if paths.is_within(folder, base) and not _starts_at_file(named, file):
        return base
    return folder if named.base == paths.parent(file.path) else snap.root


def _starts_at_file(named: NamedPath, file: InstructionFile) -> bool:
    is_relative = named.mention.name.startswith(("./", "../")) and not named.mention.is_literal
    return is_relative and named.base == paths.parent(file.path)
