"""The YAML at the top of a skill's file, read as Pi reads it."""

import re
from typing import Any

_TAB_AFTER_KEY = re.compile(r"^([\w-]+:)\t", re.M)
# The parser bounds brackets and aliases, but would overflow its stack on blocks nested without end.
_DEEPLY_NESTED = re.compile(r"^(?:[ \t]|[-?:][ \t]){256}[ \t]*\S", re.M)


class FrontmatterError(ValueError):
    """The message is a clause that says what is wrong."""


class TooDeepError(FrontmatterError):
    """Our limit, not Pi's."""


def read_frontmatter(text: str) -> dict[Any, Any]:
    """`text` has no BOM. Pi ends the YAML at any line that starts with three dashes."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    end = text.find("\n---", 3)
    if not text.startswith("---") or end < 0:
        raise FrontmatterError("it does not start with frontmatter between two `---` lines")
    if _DEEPLY_NESTED.search(text, 0, end):
        raise TooDeepError("its frontmatter is nested too deeply")
    import yaml_rs

    # The parser refuses a tab that YAML allows, and miscounts a last line that has no end.
    source = _TAB_AFTER_KEY.sub(r"\1 ", text[4:end]).removesuffix("\n") + "\n"
    try:
        fields = yaml_rs.loads(source, parse_datetime=False)
    except (ValueError, TypeError, RecursionError) as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise FrontmatterError(f"its frontmatter is not valid YAML ({cause})") from error
    return fields if isinstance(fields, dict) else {}
