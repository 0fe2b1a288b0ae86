"""Finding a program without letting the workspace choose it."""

import os

from agents_lsp.workspace.paths import is_within


def find_program(name: str, search_path: str, *, outside: str | None) -> str | None:
    """The first `name` on the PATH. Relative entries, and whatever lies in `outside`, are passed over."""
    suffixes = os.environ.get("PATHEXT", ".EXE;.CMD").split(";") if os.name == "nt" else [""]
    for folder in filter(os.path.isabs, search_path.split(os.pathsep)):
        for path in (os.path.join(folder, name + suffix) for suffix in suffixes):
            if not (os.path.isfile(path) and os.access(path, os.X_OK)):
                continue
            if outside is None or not any(is_within(os.path.realpath(p), outside) for p in (folder, path)):
                return path
    return None
