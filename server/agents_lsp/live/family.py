"""Finding and ending all the processes that an agent has started."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

from agents_lsp.workspace.paths import is_within

Descendants = set[psutil.Process]


def descendants_of(process: "subprocess.Popen[bytes]") -> Descendants:
    with suppress(psutil.Error):
        if process.poll() is None:
            return set(psutil.Process(process.pid).children(recursive=True))
    return set()


def end_family(process: "subprocess.Popen[bytes]", seen: Descendants) -> None:
    """`seen` are those that were found earlier, and may have lost their parent since."""
    doomed = descendants_of(process)
    for each in seen - doomed:
        with suppress(psutil.Error):
            doomed.update([each, *each.children(recursive=True)])
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    for each in doomed:
        with suppress(psutil.Error):
            each.kill()
    process.wait()


def end_strays(scratch: str, began: float) -> None:
    """A daemon leaves its family at once, but still works in the private folder where it was started."""
    for each in psutil.process_iter():
        with suppress(psutil.Error):
            # The system counts start times from a boot time that is rounded to seconds.
            if each.create_time() > began - 2 and is_within(each.cwd(), scratch):
                each.kill()
