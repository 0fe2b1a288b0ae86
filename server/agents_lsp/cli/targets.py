"""From the paths on a command line to the snapshots that hold them."""

import os
from argparse import Namespace
from collections.abc import Iterable
from typing import NamedTuple

from agents_lsp.analysis import discovery
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot


class Target(NamedTuple):
    snap: Snapshot
    named: list[str]
    """The files and folders in it that were asked for."""

    def covers(self, path: str) -> bool:
        return any(paths.is_within(path, named) for named in self.named)

    def overlaps(self, folder: str) -> bool:
        return self.covers(folder) or any(paths.is_within(named, folder) for named in self.named)


def open_targets(arguments: Iterable[str], inputs: Inputs, *, tracked: bool = False) -> list[Target]:
    targets: dict[tuple[str, str | None], Target] = {}
    pending = [_existing(argument) for argument in arguments]
    for path in pending:
        snap = snapshot_for(path, inputs, tracked=tracked)
        target = targets.setdefault((snap.root, snap.inputs.only), Target(snap, []))
        # Findings on a linked file stand at its real path, and those on a broken link at the link.
        real = os.path.realpath(path)
        target.named.extend(
            {real, paths.child(os.path.realpath(os.path.dirname(path)), os.path.basename(path))}
        )
        pending += [each for each in discovery.inner_repositories(target.snap) if paths.is_within(each, real)]
    return list(targets.values())


def snapshot_for(
    path: str, inputs: Inputs, reach: Reach = Reach.SHARED, *, tracked: bool = False
) -> Snapshot:
    """Without git, a working folder that is plainly a project's top counts as the repository."""
    here = os.getcwd()
    is_workspace = discovery.is_project(here) and here != os.path.realpath(inputs.home)
    return discovery.open_snapshot(
        path, inputs, workspace=here if is_workspace else None, reach=reach, tracked=tracked
    )


def start_named(argument: str) -> str:
    """The folder itself, or the one in which a host starts for a file."""
    path = _existing(argument)
    if os.path.isdir(path):
        return os.path.realpath(path)
    return discovery.project_folder(os.path.realpath(os.path.dirname(path)))


def start_notes(argument: str, start: str) -> tuple[str, ...]:
    """Whoever names a file may expect what reading it adds."""
    if os.path.isdir(argument):
        return ()
    return (
        f"{argument} is a file, so this is for a start in the folder {code(shown(start))}. "
        f"For what an agent is told once it has read the file, pass {code(f'--for {argument}')}.",
    )


def render_options(arguments: Namespace, start: str) -> RenderOptions:
    files = tuple(discovery.read_path(start, os.path.abspath(name)) for name in arguments.read_files)
    return RenderOptions(arguments.agent, arguments.model, arguments.context_window, files)


def _existing(argument: str) -> str:
    if not os.path.lexists(argument):
        raise RefusalError(f"{argument}: no such file or folder.")
    return os.path.abspath(argument)


def shown(path: str) -> str:
    """A path as the output gives it: from the working folder, with `/`."""
    return paths.relative(path, os.path.realpath(os.getcwd()))
