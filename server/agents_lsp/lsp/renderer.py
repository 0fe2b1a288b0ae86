"""The thread that renders prompts, and the snapshots that it keeps while nothing that they read changes."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from agents_lsp.hosts.base import Host
from agents_lsp.lsp.machine import RecordingDisk
from agents_lsp.lsp.work import are_equivalent, in_thread
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot

_MAX_REPOSITORIES = 4
# Each request may leave more answers in the snapshot, so after this many it is built anew.
_MAX_USES = 300
_Result = TypeVar("_Result")


class Renderer:
    """Snapshots are not thread-safe, so these share nothing with the session's, and one thread has them."""

    def __init__(self, is_crowded: Callable[[Snapshot], bool] = lambda tracked: False) -> None:
        """`is_crowded` tells of a repository with too many definitions to read again after each edit."""
        self._is_crowded = is_crowded
        self._thread = ThreadPoolExecutor(1)
        self._kept: dict[tuple[str, str | None], _Kept] = {}
        """The one that was used last comes last."""

    async def run(
        self, tracked: Snapshot, choose: Callable[[Snapshot], Host], work: Callable[[Snapshot, Host], _Result]
    ) -> _Result:
        """`work` gets a view of the whole machine with the buffers of `tracked`, and must not return it."""
        root, inputs, buffers = tracked.root, tracked.inputs, dict(tracked.buffers)
        is_crowded = self._is_crowded(tracked)

        def run() -> _Result:
            kept = self._current(root, inputs, buffers, is_crowded)
            return work(kept.snap, kept.prepare(choose(kept.snap)))

        return await in_thread(run, self._thread)

    def _current(self, root: str, inputs: Inputs, buffers: Mapping[str, str], is_crowded: bool) -> "_Kept":
        kept = self._kept.pop((root, inputs.only), None)
        if kept and kept.holds_for(buffers):
            kept.take(buffers)
        else:
            kept = _Kept(root, inputs, buffers, follows_edits=is_crowded)
        self._kept[root, inputs.only] = kept
        if len(self._kept) > _MAX_REPOSITORIES:
            # Files outside any repository cost little to read again.
            del self._kept[min([*self._kept][:-1], key=lambda key: key[1] is None)]
        return kept


class _Kept:
    def __init__(self, root: str, inputs: Inputs, buffers: Mapping[str, str], *, follows_edits: bool) -> None:
        """To follow edits it has to note what each answer read, which takes memory."""
        self._disk = RecordingDisk()
        self._uses = 0
        self.snap = Snapshot(
            root, inputs, Reach.MACHINE, storage=self._disk, buffers=buffers, tracked=follows_edits
        )

    def prepare(self, host: Host) -> Host:
        from agents_lsp.live.pi.installed import ask_installed

        wording = self.snap.inputs.installed
        ask_installed(self.snap, host.id)
        if wording not in (None, self.snap.inputs.installed):
            self.snap.forget_all()
        self._uses += 1
        return host

    def holds_for(self, buffers: Mapping[str, str]) -> bool:
        return (
            self._uses < _MAX_USES
            and are_equivalent(self.snap.buffers, buffers, self._cannot_follow)
            and self._disk.is_unchanged()
        )

    def take(self, buffers: Mapping[str, str]) -> None:
        if not self.snap.tracked:
            self.snap.swap_buffers(buffers)
            return
        for snap in dict.fromkeys([self.snap.shared, self.snap]):
            for path in {*snap.buffers, *buffers}:
                if snap.buffers.get(path) != buffers.get(path):
                    snap.set_buffer(path, buffers.get(path))

    def _cannot_follow(self, path: str) -> bool:
        """What is taken from the shared snapshot is not tracked. No Markdown text bears on it."""
        return self._disk.has_read(path) and not (self.snap.tracked and paths.is_markdown(path))
