"""The scripts that a `package.json`, a Makefile or a justfile defines."""

import json
import re
from typing import NamedTuple

PACKAGE_FILES = ("package.json",)
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
JUSTFILES = ("justfile", "Justfile", ".justfile", "JUSTFILE")
MANIFEST_NAMES = (*PACKAGE_FILES, *MAKEFILES, *JUSTFILES)
INCLUDED_SUFFIXES = (".mk", ".just")

# Most runs need none of these, so they are not compiled here.
_TARGETS = r"(?m)^ *([^\s#:=][^#:=\n]*):(?!:*=).*\n?((?:\t.*\n?)*)"
_MAKE_INCLUDE = r"(?m)^ *[-s]?include[ \t]+([^#\n]+)"
_ASSIGNED = r"(?m)^[^\t#\n][^#=\n]*=(.*)|\$\((?:eval|foreach)\b(.*)"
_RECIPE = r"(?m)^(?:(?:alias|mod\??) +([\w-]++)|@?([A-Za-z_][\w-]*+)[^\n:]*:(?!=)).*\n?((?:[ \t].*\n?)*)"
_JUST_IMPORT = r"""(?m)^import\??[ \t]+['"]([^'"\n]+)"""


class Manifest(NamedTuple):
    scripts: dict[str, str]
    """What each runs, by name."""
    includes: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    """Make's targets with a `%`."""
    other_names: frozenset[str] = frozenset()
    """What may be run all the same: a dependency's program, or a target made from a variable."""
    is_legible: bool = True

    def may_run(self, name: str) -> bool:
        halves = (pattern.partition("%") for pattern in self.patterns)
        is_matched = any(name.startswith(before) and name.endswith(after) for before, _, after in halves)
        return name in self.scripts or is_matched or not self.is_legible


def manifest_names(runner: str) -> tuple[str, ...]:
    return {"make": MAKEFILES, "just": JUSTFILES}.get(runner, PACKAGE_FILES)


def is_manifest(file_name: str) -> bool:
    return file_name in MANIFEST_NAMES or file_name.endswith(INCLUDED_SUFFIXES)


def parse_manifest(file_name: str, text: str) -> Manifest:
    if file_name in PACKAGE_FILES:
        return _package(text)
    text = text.replace("\r\n", "\n").replace("\\\n", " ")
    if file_name in JUSTFILES or file_name.endswith(".just"):
        recipes = {alias or name: body.strip() for alias, name, body in re.findall(_RECIPE, text)}
        return Manifest(recipes, tuple(re.findall(_JUST_IMPORT, text)))
    return _makefile(text)


def _package(text: str) -> Manifest:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        return Manifest({}, is_legible=False)
    tables = {key: table for key, table in value.items() if isinstance(table, dict)}
    needed = (name for key, table in tables.items() if key.lower().endswith("dependencies") for name in table)
    scripts = {name: str(body) for name, body in tables.get("scripts", {}).items()}
    return Manifest(scripts, other_names=frozenset(name.rpartition("/")[2] for name in needed))


def _makefile(text: str) -> Manifest:
    # A colon in a target's name is escaped.
    rules = re.findall(_TARGETS, text.replace("\\:", "\0"))
    targets = {name.replace("\0", ":"): body.strip() for names, body in rules for name in names.split()}
    computed = [re.sub(r"\$[({].*[)}]|\$.*", "%", name) for name in targets if "$" in name]
    patterns = [name for name in targets if "%" in name and "$" not in name]
    patterns += [each for each in computed if each != "%"] + ["%"] * (".DEFAULT" in targets)
    values = (" ".join(each) for each in re.findall(_ASSIGNED, text)) if computed else ()
    return Manifest(
        targets,
        tuple(name for names in re.findall(_MAKE_INCLUDE, text) for name in names.split()),
        tuple(patterns),
        frozenset(word for value in values for word in re.findall(r"[\w.-]+", value)),
    )
