"""Gemini CLI's subagents: the strict rules for their frontmatter, and what one is sent."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from agents_lsp.hosts.base import NO_EXPANSION_HERE, Added, Load
from agents_lsp.hosts.definitions import comment_flaws
from agents_lsp.hosts.gemini import frontmatter
from agents_lsp.hosts.gemini.tools import is_tool, likely_tool
from agents_lsp.hosts.settings import is_string_list
from agents_lsp.model.sources import Flaw, InSubagent, Loss, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import closest, code, listed
from agents_lsp.syntax.frontmatter import InvalidYaml, parse_js_yaml
from agents_lsp.syntax.patterns import regex

_VARIABLE = regex(r"\$\{(\w+)\}", re.A)
_KNOWN_VARIABLES = ("query", "cliVersion", "activeModel", "today")
_REMOTE = regex(r"^[ -]*agent_card_(?:url|json):", re.M)


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_count(value: Any) -> bool:
    return type(value) in (int, float) and value > 0 and value % 1 == 0


def _is_server_map(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(each, dict) for each in value.values())


KEYS: dict[str, tuple[Callable[[Any], object], str]] = {
    "name": (
        lambda value: _is_text(value) and re.fullmatch("[a-z0-9_-]+", value),
        "text of lower-case letters, digits, `-` and `_`",
    ),
    "description": (lambda value: _is_text(value) and value, "text that is not empty"),
    "kind": (lambda value: value == "local", "`local`"),
    "display_name": (_is_text, "text"),
    "tools": (is_string_list, "a list of names, such as `[read_file, glob]`"),
    "mcp_servers": (_is_server_map, "a map from names to servers"),
    "model": (_is_text, "text"),
    "temperature": (lambda value: type(value) in (int, float), "a number"),
    "max_turns": (_is_count, "a whole number above 0"),
    "timeout_mins": (_is_count, "a whole number above 0"),
}


def parse_subagent(file: Source) -> Source | Skip:
    yaml = frontmatter.frontmatter_of(file)
    if isinstance(yaml, Skip):
        return yaml
    fields = parse_js_yaml(yaml)
    if isinstance(fields, InvalidYaml):
        remedy = "Mend the YAML, for example by putting quotes around the value"
        skip = frontmatter.invalid(file, f"its frontmatter is {fields.cause}", remedy)
        return skip._replace(why=Why.LIMIT) if fields.is_too_deep else skip
    if _REMOTE.search(yaml):
        return Skip(file.path, Why.UNSEEN, "it is a remote agent, which describes itself", kind=file.kind)
    if found := [*faults(fields)]:
        reasons, remedies = zip(*found, strict=True)
        remedy = "; ".join(remedies)
        return frontmatter.invalid(file, "; ".join(reasons), remedy[0].upper() + remedy[1:])
    return file._replace(
        trigger=InSubagent(fields["name"]),
        listing=frontmatter.listing("subagent", name=fields["name"], description=fields["description"]),
        flaws=(*comment_flaws(yaml), *_body_flaws(frontmatter.body(file))),
        unfollowed=NO_EXPANSION_HERE,
        prepare=frontmatter.body,
    )


def start(load: Load, subagent: Source) -> Added:
    """It gets the instruction files, but not a system prompt that replaces the main agent's."""
    label = load.snap.label(subagent.path)
    if failures := [flaw.reason for flaw in subagent.flaws if flaw.loss is Loss.BODY]:
        return Added([], notes=[f"Gemini CLI sends nothing for {label}: {failures[0]}."])
    memory = [each for each in load.sources if each.is_at_start and each.kind is not SourceKind.SYSTEM]
    variables = [*dict.fromkeys(code(match[0]) for match in _VARIABLE.finditer(subagent.text))]
    inexact = [f"Gemini CLI fills in {listed(variables)} in {label}."] if variables else []
    has_skills = any(each.kind is SourceKind.SKILL for each in load.definitions().sources)
    note = "A subagent is also told of the skills if it may use `activate_skill`, which `gemini -p` denies."
    return Added([subagent, *memory], inexact, [note] * has_skills)


def faults(fields: dict[Any, Any]) -> Iterator[tuple[str, str]]:
    """Each thing that makes it refuse the file, and what mends that."""
    if missing := [code(key) for key in ("name", "description") if key not in fields]:
        yield f"its frontmatter has no {listed(missing, 'or')}", f"add {listed(missing)}"
    if unknown := [str(key) for key in fields if key not in KEYS]:
        reason = f"it allows no key {listed([*map(code, unknown)], 'or')}"
        yield reason, _replacements(unknown, lambda key: closest(key, KEYS))
    for key, (is_valid, wanted) in KEYS.items():
        if key in fields and not is_valid(fields[key]):
            yield f"{code(key)} must be {wanted}", f"correct {code(key)}"
    tools = fields.get("tools")
    names = re.findall(r"[^,\s]+", tools) if isinstance(tools, str) else tools
    if is_string_list(names) and (unknown := [name for name in names or () if not is_tool(name)]):
        yield f"it has no tool {listed([*map(code, unknown)], 'or')}", _replacements(unknown, likely_tool)


def _replacements(names: list[str], likely: Callable[[str], str | None]) -> str:
    return listed(
        [
            f"write {code(meant)} for {code(name)}" if (meant := likely(name)) else f"remove {code(name)}"
            for name in names
        ]
    )


def _body_flaws(body: str) -> Iterator[Flaw]:
    if not body:
        yield Flaw(Loss.BODY, "it cannot start a subagent that has no text below the frontmatter")
    unknown = (match[0] for match in _VARIABLE.finditer(body) if match[1] not in _KNOWN_VARIABLES)
    if variable := next(unknown, None):
        reason = f"it fails to start the subagent, as it takes {code(variable)} for a variable with no value"
        yield Flaw(Loss.BODY, reason, variable)
