"""The destinations of Markdown links."""

import re

_NOT_LOCAL = re.compile(
    r"[A-Za-z][A-Za-z0-9+.-]*:(?!L?\d)|//|www\.|[~@]|[\w-]+\.(?:com|org|net|io|dev)(?:/|\Z)"
)
_FRAGMENT = re.compile(r"[#?]")
_LINE_NUMBER = re.compile(r":L?\d")


def local_path(destination: str) -> str:
    """As it is written, without a line number, query or fragment. Empty for a URL or an anchor."""
    if _NOT_LOCAL.match(destination):
        return ""
    path = _FRAGMENT.split(destination, maxsplit=1)[0]
    number = _LINE_NUMBER.search(path, len(path.rstrip("0123456789:L-")))
    return path[: number.start()] if number else path
