"""Runs agents-lsp so that a test can hold its work at one file, and see what it reads.

usage: gated.py FOLDER ARGUMENT...

While FOLDER/shut holds a path, a worker thread that reads that file waits.
FOLDER/log gets a line for each event.
"""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

COMMAND = (sys.executable, __file__)


class Gate:
    def __init__(self, folder):
        self.folder, self._shut, self._log = folder, folder / "shut", folder / "log"

    def shut(self, path):
        self._shut.write_text(str(path))

    def open(self):
        self._shut.write_text("")

    def is_shut_for(self, path):
        return self._shut.exists() and self._shut.read_text() == path

    def note(self, event):
        with self._log.open("a") as log:
            log.write(event + "\n")

    def events(self):
        return self._log.read_text().splitlines() if self._log.exists() else []

    def since(self, event):
        events = self.events()
        return events[events.index(event) + 1 :] if event in events else []


def install(gate):
    from agents_lsp.workspace.storage import Disk

    read, submit = Disk.read, ThreadPoolExecutor.submit

    def gated_read(disk, path):
        if not threading.current_thread().name.startswith(("asyncio", "ThreadPool")):
            return read(disk, path)
        if gate.is_shut_for(path):
            gate.note("held")
            while gate.is_shut_for(path):
                time.sleep(0.005)
        else:
            gate.note(f"read {Path(path).name}")
        return read(disk, path)

    def noted_submit(*arguments):
        gate.note("thread begins")
        future = submit(*arguments)
        future.add_done_callback(lambda _: gate.note("thread ends"))
        return future

    Disk.read, ThreadPoolExecutor.submit = gated_read, noted_submit


if __name__ == "__main__":
    from agents_lsp.cli.main import main

    install(Gate(Path(sys.argv.pop(1))))
    sys.exit(main())
