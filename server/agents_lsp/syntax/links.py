"""The destinations of Markdown links."""

import re

_NOT_LOCAL = re.compile(
    r"[A-Za-z][A-Za-z0-9+.-]*:(?!L?\d)|//|www\.|[~@]|[\w-]+\.(?:com|org|net|io|dev)(?:/|\Z)"
)
_PATH = re.compile(r"(.*?)(?::L?\d[\d:L-]*)?(?:[#?].*)?", re.S)


def local_path(destination: str) -> str:
    """As it is written, without a line number, query or fragment. Empty for a URL or an anchor."""
    match = _PATH.fullmatch(destination)
    return match[1] if match and not _NOT_LOCAL.match(destination) else ""
