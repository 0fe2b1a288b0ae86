"""How refs are written in one file: plainly, in braces, or from a variable that names a folder."""

from collections.abc import Iterator

from agents_lsp.analysis.verdicts import InstructionFile
from agents_lsp.hosts.base import Notation
from agents_lsp.workspace import paths
from agents_lsp.workspace.refs import Ref, target_of
from agents_lsp.workspace.snapshot import Snapshot


def uses_braces(file: InstructionFile) -> bool:
    return any(each.has_braces for each in _notations(file))


def variables(file: InstructionFile) -> dict[str, str]:
    return {name: folder for each in _notations(file) for name, folder in each.variables.items()}


def split_variable(file: InstructionFile, name: str) -> tuple[str, str]:
    """The variable that a name starts with, or "", and the path after it."""
    first, _, rest = name.partition("/")
    return (first, rest) if first.startswith("$") and first in variables(file) else ("", name)


def locate(snap: Snapshot, file: InstructionFile, base: str, name: str) -> str:
    """Where a name leads: from its variable's folder if it has one, else from `base`."""
    variable, rest = split_variable(file, name)
    if not variable:
        return target_of(snap, base, name)
    return paths.resolve(variables(file)[variable], rest.partition("#")[0].lstrip("/"))


def base_of(snap: Snapshot, file: InstructionFile, ref: Ref) -> str:
    """The folder from which the author meant it."""
    return next((each for each in file.bases if target_of(snap, each, ref.name) == ref.target), file.base)


def from_variable(snap: Snapshot, file: InstructionFile, target: str, like: str) -> str | None:
    """A name for `target` that starts with a variable, if the name `like` does or the file lies beside it."""
    used = split_variable(file, like)[0]
    for variable, folder in variables(file).items():
        # Such a name holds wherever the agent starts and wherever the skill is copied.
        is_better = folder != file.base and not paths.is_within(target_of(snap, file.base, like), folder)
        if variable == used or (is_better and not used):
            for top in (folder, snap.entry(folder).real):
                if paths.is_within(target, top):
                    return "/".join([variable, *paths.segments(target, top)]).removesuffix("/")
    return f"{used}/{paths.relative(target, variables(file)[used])}" if used else None


def _notations(file: InstructionFile) -> Iterator[Notation]:
    """Hosts that drop the file count too, as it may be half typed."""
    if file.definition:
        for load, source, _ in file.readings:
            yield load.host.notation(source.kind, source.path, load.start)
        for load, skip in file.skips:
            yield load.host.notation(file.definition, skip.path, load.start)
