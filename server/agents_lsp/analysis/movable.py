"""Whether a file can be renamed, where to, and which symbolic links that would break."""

import os
from collections.abc import Iterator

from agents_lsp.analysis.notation import locate
from agents_lsp.analysis.verdicts import InstructionFile
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.installed import is_installed
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.moves import Moves
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind
from agents_lsp.workspace.tree import tree
from agents_lsp.workspace.writing import is_read_only

_LONGEST_FILE_NAME = 255


def movable_path(snap: Snapshot, ref: Ref) -> str:
    """What a rename of the ref moves: for a symbolic link, the link."""
    if is_left_out(snap, ref.target):
        raise RefusalError(f"{code(ref.name)} is not in this checkout, so it cannot be renamed here.")
    if ref.entry.kind is Kind.MISSING:
        raise RefusalError(f"{code(ref.name)} does not exist, so there is nothing to rename.")
    path = _in_real_folder(snap, ref.target)
    if paths.is_within(snap.root, path):
        raise RefusalError(f"{code(ref.name)} holds the whole repository, so it cannot be renamed from here.")
    if is_installed(snap, path):
        raise RefusalError(f"{code(ref.name)} belongs to an installed package, so it is not renamed.")
    if is_read_only(paths.parent(path)):
        raise RefusalError(f"{code(ref.name)} is in a read-only folder, so it cannot be renamed.")
    return path


def move_for(snap: Snapshot, file: InstructionFile, ref: Ref, base: str, typed: str) -> tuple[str, str]:
    """The old and the new path. `typed` is read as the ref's name is, from the folder `base`."""
    old, name = movable_path(snap, ref), _name_in(typed, ref)
    located = locate(snap, file, base, name)
    if snap.is_remote(located):
        raise RefusalError(f"{code(name)} is on another machine.")
    new = _in_real_folder(snap, located)
    if name.endswith("/") and ref.entry.kind is not Kind.FOLDER:
        raise RefusalError(f"{code(name)} names a folder. Add the name of the file.")
    if new != old:
        _check_room(snap, old, new)
    return old, new


def _name_in(typed: str, ref: Ref) -> str:
    name = typed.strip() if ref.name.startswith("@") else typed.strip().removeprefix("@")
    if len(name) > 1 and name[0] == name[-1] == '"':
        name = name[1:-1]
    name = name.replace("\\ ", " ")
    if not name:
        raise RefusalError("The new name is empty.")
    if any(char < " " or char in '\\"' for char in name):
        raise RefusalError("A ref cannot hold a control character, a quote or a backslash. Use `/` in paths.")
    if any(len(part.encode(errors="replace")) > _LONGEST_FILE_NAME for part in name.split("/")):
        raise RefusalError(f"A file's name cannot be longer than {_LONGEST_FILE_NAME} bytes.")
    if os.name == "nt" and (part := paths.forbidden_on_windows(name)):
        raise RefusalError(f"Windows does not allow the name {code(part)}.")
    return name


def _check_room(snap: Snapshot, old: str, new: str) -> None:
    folder, name = os.path.split(new)
    # A disk that ignores letter case finds the old file under the new name, but does not list it so.
    is_other_file = snap.entry(new).kind is not Kind.MISSING and new.casefold() != old.casefold()
    if is_other_file or name in snap.names(folder):
        raise RefusalError(
            f"{code(snap.label(new))} exists already. Choose another name, or remove it first."
        )
    if is_left_out(snap, new):
        raise RefusalError(
            f"{code(snap.label(new))} is a path that this checkout leaves out. Choose another."
        )
    if snap.is_folder(old) and paths.is_within(new, old):
        raise RefusalError(f"{code(snap.label(old))} cannot be moved into itself.")
    nearest = next(each for each in paths.ancestors(folder) if snap.entry(each).kind is not Kind.MISSING)
    if not snap.is_folder(nearest):
        raise RefusalError(f"{code(snap.label(nearest))} is not a folder.")
    if is_read_only(nearest):
        raise RefusalError(f"{code(snap.label(nearest))} is a read-only folder.")
    if folder != paths.parent(old) and snap.names(paths.parent(old)).get(os.path.basename(old)) is Kind.LINK:
        raise RefusalError(
            f"{code(snap.label(old))} is a symbolic link, which could break in another folder."
        )


def broken_links(snap: Snapshot, moves: Moves) -> Iterator[str]:
    """The symbolic links that would no longer lead where they do. An editor cannot rewrite a link."""
    return (link for link in symbolic_links(snap.shared) if is_broken_by(snap, link, moves))


@query
def symbolic_links(snap: Snapshot) -> tuple[str, ...]:
    listings = ((folder, snap.names(folder)) for folder in tree(snap).folders)
    return tuple(
        paths.child(folder, name)
        for folder, names in listings
        if Kind.LINK in names.values()
        for name in sorted(names)
        if names[name] is Kind.LINK
    )


def is_broken_by(snap: Snapshot, link: str, moves: Moves) -> bool:
    if snap.entry(link).kind not in (Kind.FILE, Kind.FOLDER):
        return False
    text = snap.link_text(link)
    old, new = (paths.resolve(paths.parent(each), text) for each in (link, moves.after(link)))
    real = _in_real_folder(snap, old)
    return new != moves.after(old) or (new == old and moves.after(real) != real)


def is_left_out(snap: Snapshot, path: str) -> bool:
    return snap.entry(path).kind is Kind.MISSING and snap.shared.entry(path).kind is Kind.NOT_CHECKED_OUT


def _in_real_folder(snap: Snapshot, path: str) -> str:
    for folder in paths.ancestors(paths.parent(path)):
        if snap.is_folder(folder):
            return paths.resolve(snap.entry(folder).real, path[len(folder) :].lstrip(os.sep))
    raise RefusalError(f"{code(path)} is on a drive that does not exist.")
