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
            with open(log, "a", encoding="utf-8") as file:
                print(path, *traceback.format_stack(limit=6), file=file)
            raise FileNotFoundError(path)
        return call(path, *arguments, **options)

    return checked


def set_traps(log, put=setattr):
    """On another system, `//a/b` is a local path."""
    for module, names in CALLS.items() if os.name == "nt" else ():
        for name in names:
            put(module, name, trapped(getattr(module, name), log))


if __name__ == "__main__":
    set_traps(sys.argv.pop(1))
    runpy.run_module("agents_lsp", run_name="__main__")
