"""Runs `agents-lsp` with 1 GiB of memory, and without root's right to read everything. For Linux.

Each path in $VANISHING is deleted just as the command is about to open or list it.
"""

import ctypes
import os
import resource
import runpy
import shutil
import sys

MEMORY = 2**30
CAPABILITIES_VERSION = 0x20080522


def drop_capabilities():
    """Unlike a change of user, this leaves a Python under root's home within reach."""
    header, none = (ctypes.c_uint32 * 2)(CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)()
    assert ctypes.CDLL(None).capset(header, none) == 0


def delete_when_opened(paths):
    def hook(event, arguments):
        if event in ("open", "os.scandir") and (path := arguments[0]) in paths:
            paths.remove(path)
            (shutil.rmtree if os.path.isdir(path) else os.remove)(path)

    sys.addaudithook(hook)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    drop_capabilities()
    if vanishing := os.environ.get("VANISHING"):
        delete_when_opened(set(vanishing.split(os.pathsep)))
    runpy.run_module("agents_lsp", run_name="__main__")
