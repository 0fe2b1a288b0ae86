"""Keeping OpenCode from acting on a command's or a skill's text, which it does after filling in arguments."""

import os
import re

from agents_lsp.hosts.opencode import settings
from agents_lsp.hosts.opencode.commands import REF
from agents_lsp.live.copy import BREAK, Copy
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths

# An empty `$1` between the sign and the backtick would join them.
_SHELL_SIGN = regex(r"!(?=[`$])")
_MODEL_KEY = regex(r"""^(["']?model["']?[ \t]*:\s*["']?)(?=[^\s/]+/)""", re.M)
_WORD = regex(r"[^ \t\r\n]+")
_REF_TO_ARGUMENT = regex(r"""[("'*]*@(?:\w[\w./-]*)?\$(?:\d++|ARGUMENTS)[\w.-]*[)"'*,:;]*""", re.A)
_REF_SIGN = regex(r"(?<![A-Za-z0-9_`])@")
_ABSOLUTE = regex(r"[/\\]|[A-Za-z]:")


def defused(text: str) -> str:
    """No shell snippet, and each model's provider under a name that `guard` gives to the stand-in."""
    return _MODEL_KEY.sub(rf"\1{BREAK}", _SHELL_SIGN.sub(f"!{BREAK}", text))


def without_ways_out(copy: Copy, text: str) -> str:
    """`Copy.confined` has turned the plain refs into the copy. Any that could still leave it is broken."""
    top = None if is_in_git(copy) else paths.resolve(copy.start, os.sep)
    inside = copy.root.replace(os.sep, "/") + "/"

    def leads_out(rest: str) -> bool:
        if _ABSOLUTE.match(rest):
            return not rest.startswith(inside)
        ref = REF.match(f"@{rest}") if top else None
        return bool(top and ref and os.path.lexists(paths.resolve(top, ref[1].partition("\ufeff")[0])))

    def safe(match: re.Match[str]) -> str:
        word = match[0]
        if "@" not in word:
            return word
        if "$" in word:
            is_safe = not top and bool(_REF_TO_ARGUMENT.fullmatch(word))
        else:
            is_safe = not any(leads_out(word[sign.end() :]) for sign in _REF_SIGN.finditer(word))
        return word if is_safe else word.replace("@", f"{BREAK}@")

    return _WORD.sub(safe, text) if "@" in text else text


def makes_absolute_ref(template: str, arguments: str) -> bool:
    starts_ref = any("@$" in word and _REF_TO_ARGUMENT.fullmatch(word) for word in _WORD.findall(template))
    return starts_ref and any(map(_ABSOLUTE.match, re.split(r"""[\s"'@]""", arguments)))


def is_in_git(copy: Copy) -> bool:
    """If not, OpenCode takes the root of the real disk for that of the project."""
    return ".git" in copy.snap.names(settings.project_folders(copy.snap, copy.start)[-1])
