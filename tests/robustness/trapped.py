"""Runs agents-lsp with a trap in each call that looks at a path. A network path never reaches the system.

usage: trapped.py LOG ARGUMENT...
"""

import builtins
import io
import os
import runpy
import sys
import traceback

CALLS = {
    os: ("stat", "lstat", "scandir", "listdir", "open", "readlink", "access"),
    os.path: ("isdir", "isfile", "islink", "exists", "lexists", "realpath"),
    builtins: ("open",),
    io: ("open",),
}


def trapped(call, log):
    def checked(path=".", *arguments, **options):
        if isinstance(path, str | os.PathLike) and os.fspath(path).replace("\\", "/").startswith("//"):
            os.write(log, f"{path}\n{''.join(traceback.format_stack(limit=6))}".encode())
            raise FileNotFoundError(path)
        return call(path, *arguments, **options)

    return checked


if __name__ == "__main__":
    log = os.open(sys.argv.pop(1), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for module, names in CALLS.items():
        for name in names:
            setattr(module, name, trapped(getattr(module, name), log))
    runpy.run_module("agents_lsp", run_name="__main__")
