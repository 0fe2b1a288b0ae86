"""Finding credentials in text, so that no output repeats them.

The patterns are left for `re` to compile on first use, as a clean `check` needs none of them.
"""

import re
from collections.abc import Iterable, Iterator

from agents_lsp.syntax.lines import Span

_MASK = "***"
_SECRET_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie"
    r"|(?:api|access|private|secret|auth)[-_]?key|[-_](?:pat|pass|auth))"
)
# A URL that was taken for a path has lost a slash, and Pi's `git:` sources need none.
_USER_INFO = r"(?::/|\bgit:(?![a-z+]+:/))/?([^\s/\"`]{1,2000})@(?=([\w.\[-]+))"
# Outside a URL a value has to hold a digit, or prose and code about tokens would match.
_VALUE = r"((?=[\w+/~-]{0,99}\d)[\w+/=.~-]{6,})"
_NAMED = (
    rf"(?i)[?&#](?:[\w.-]{{0,40}}(?:{_SECRET_NAME}|signature)|key|sig|auth|pass|pwd|jwt)=([^\s&#\"'`<>)\]]+)",
    rf"(?i)(?:{_SECRET_NAME}(?:\\?[\"']? ?[=:] ?\\?[\"']|=)|--[a-z-]{{0,20}}{_SECRET_NAME} |bearer ){_VALUE}",
)
_HINTS = ("=", "token", "secret", "pass", "credential", "auth", "cookie", "key", "bearer", "_pat", "-pat")
"""A text with none of these matches nothing in `_NAMED`."""
_PREFIXES = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "npm_"),
    *("xoxa-", "xoxb-", "xoxp-", "sk-", "AKIA", "AIza"),
)
_AFTER_PREFIX = r"(?=[\w-]{0,99}[A-Z])(?=[\w-]{0,99}\d)[A-Za-z0-9_-]{16,}"
_PLACEHOLDER = (
    r"(?i)[$<{%\[].*|[*.…x]*|(?:your|my)[\w-]*|[a-z_-]*(?:token|key|secret|pass|password|pwd)(?:[-_]here)?"
)
_LOCAL_HOSTS = ("localhost", "127.0.0.1")

# The words of JSON and TOML. The text need not parse, as it is often shown for that very reason.
_SETTINGS_WORD = r"""(?mx)
    ^[ \t]*\[\[?(?P<table>[A-Za-z_][\w.-]*(?:\."[^"\n]*"[\w.-]*)?)\]\]?[ \t]*\r?$
  | (?P<comment>(?://|\#)[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z))
  | (?P<mark>[{}\[\]:=,])
  | (?:(?P<long>"{3}|'{3})(?P<lines>(?s:.*?))(?:(?P=long)|\Z)
      | "(?P<double>(?:[^"\\\r\n]|\\.)*+)"? | '(?P<single>[^'\r\n]*)'? | (?P<bare>[^\s{}\[\]:=,"]+))
    (?P<assigns>(?=\s*[:=]))?
"""
_HOLDS_SECRETS = rf"(?i).*{_SECRET_NAME}|.*headers|(?:.*_)?key|env|environment|args|auth|query_params|set"
_ABOUT_LOADING = (
    r"packages|extensions|skills|prompts|themes|pi|name|version|files|workspaces|\w*[dD]ependencies"
    r"|context\w*|claudeMdExcludes|outputStyle|instructions|project_\w+"
)


def redact(text: str) -> str:
    """Hides credentials that show by their form: in a URL, after a name like `token`, or by a prefix."""
    return hide(text, credentials_in(text))


def hide(text: str, spans: Iterable[Span], *, keep_offsets: bool = False) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if end > position:
            hidden = text[max(start, position) : end]
            mask = re.sub(r"[^\r\n]", "*", hidden) if keep_offsets else _MASK * (start >= position)
            pieces += [text[position:start], mask]
            position = end
    return "".join(pieces) + text[position:]


def credentials_in(text: str) -> Iterator[Span]:
    for match in re.finditer(_USER_INFO, text) if "@" in text else ():
        user, colon, password = match[1].partition(":")
        # Alone, the user's name may be a token. So may one beside a stock password.
        is_token = (len(user) >= 20 or any(map(str.isdigit, user))) and not _is_placeholder(user)
        is_password = colon and password != user and not _is_placeholder(password)
        if (is_token or is_password) and not (match[2] in _LOCAL_HOSTS and password.isalpha()):
            yield Span(*match.span(1))
    lower = text.lower()
    prefixed = [rf"\b({prefix}{_AFTER_PREFIX})" for prefix in _PREFIXES if prefix in text]
    for pattern in (*prefixed, *_NAMED) if any(hint in lower for hint in _HINTS) else prefixed:
        yield from (
            Span(*each.span(1)) for each in re.finditer(pattern, text) if not _is_placeholder(each[1])
        )


def private_values(settings: str, *, strict: bool) -> Iterator[Span]:
    """The values below keys like `env` and `apiKey`. If `strict`, all that is not about what gets loaded."""
    table: list[str] = []
    enclosing: list[str] = []
    key, last = "", ""
    for word in re.finditer(_SETTINGS_WORD, settings):
        if word["table"]:
            table, enclosing, key = word["table"].split("."), [], ""
        elif word["comment"]:
            if strict or re.search(rf"(?i){_SECRET_NAME}|key|env", word[0]):
                yield Span(*word.span())
        elif word["mark"]:
            if word[0] in "{[":
                enclosing.append(key)
            elif word[0] in "}]" and enclosing:
                key = enclosing.pop()
        else:
            group = next(name for name in ("lines", "double", "single", "bare") if word[name] is not None)
            text = word[group]
            if word["assigns"] is not None and last not in (":", "=") and re.fullmatch(r"[\w.$@/-]+", text):
                key = text
            elif _is_private(text, [*table, *enclosing[:2], *enclosing[-4:], *key.split(".")], strict):
                yield Span(*word.span(group))
        last = word[0]


def _is_private(value: str, keys: list[str], strict: bool) -> bool:
    if value in ("", "true", "false", "null") or re.fullmatch(r"\$\w+|\$\{\w+\}|\{env:\w+\}", value):
        return False
    if any(key.lower().endswith("dependencies") for key in keys[:-1]):
        return False  # A package may have any name, such as `jsonwebtoken`.
    if any(re.fullmatch(_HOLDS_SECRETS, key) for key in keys):
        return True
    return strict and not any(re.fullmatch(_ABOUT_LOADING, key) for key in keys)


def _is_placeholder(value: str) -> bool:
    return re.fullmatch(_PLACEHOLDER, value) is not None
