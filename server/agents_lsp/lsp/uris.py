"""File URIs and paths. Clients escape a URI each in its own way, so only paths are ever compared."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit


def path_of(uri: str) -> str | None:
    """The path as the client spells it, or None if the URI names no file."""
    try:
        scheme, host, path, _, _ = urlsplit(uri)
    except ValueError:
        return None
    path = unquote(path, errors="surrogateescape")
    if scheme != "file" or "\0" in path or not path.startswith("/"):
        return None
    if host not in ("", "localhost"):
        return os.path.normpath(f"//{host}{path}") if os.name == "nt" else None
    if os.name == "nt" and path[2:3] == ":":
        path = path[1].upper() + path[2:]
    return os.path.normpath(path)


def uri_of(path: str) -> str:
    return Path(path).as_uri()
