"""Codex's subagents, which it calls roles: a TOML file each, or a table in `config.toml`."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from agents_lsp.hosts.base import NO_EXPANSION
from agents_lsp.hosts.codex.role_keys import key_fault
from agents_lsp.hosts.codex.settings import layers, path_in, setting, value_source
from agents_lsp.hosts.definitions import first_of_each_name
from agents_lsp.hosts.search import entry_source, existing
from agents_lsp.hosts.settings import SettingsFile, parse_toml
from agents_lsp.model.sources import Found, InSubagent, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

_FILES = ("agents/**/*.toml",)
_KIND = SourceKind.SUBAGENT
_INSTRUCTIONS = "developer_instructions"


class _Role(NamedTuple):
    file: Source
    name: str
    values: Mapping[str, Any]


def find_roles(snap: Snapshot, start: str) -> Found:
    """A stronger layer's role hides a weaker one's of that name, and has its description if it lacks one."""
    found, descriptions = Found(), dict[str, str]()
    for layer in layers(snap, start).in_force:
        sources, skipped = [], []
        for role in _roles_of(snap, layer):
            made = role if isinstance(role, Skip) else _source(role, descriptions.get(role.name))
            if isinstance(made, Skip):
                skipped.append(made._replace(kind=_KIND))
            else:
                sources.append((made, role))
        descriptions |= {
            made.name: role.values["description"]
            for made, role in reversed(sources)
            if isinstance(role, _Role) and "description" in role.values
        }
        found = Found(tuple(made for made, _ in sources), tuple(skipped)).then(found)
    untrusted = (
        Skip(path, Why.UNTRUSTED, "the project is not trusted", "Mark it as trusted in Codex", kind=_KIND)
        for layer in layers(snap, start).untrusted
        for path in existing(snap, paths.parent(layer.path), _FILES)
    )
    roles, skips = first_of_each_name(snap, found)
    if setting(snap, start, "agents.enabled").value is False:
        off = (Skip(each.path, Why.DISABLED, "`agents.enabled` is false", kind=_KIND) for each in roles)
        return Found((), (*off, *untrusted))
    return Found(tuple(sorted(roles, key=lambda each: each.name)), (*skips, *untrusted))


def parse_role(snap: Snapshot, start: str, file: Source) -> Source | Skip:
    tables = (each for layer in layers(snap, start).in_force for each in _declared(snap, layer))
    name, table = next(((name, table) for name, table, path in tables if path == file.path), ("", {}))
    role = _read(file, name, table)
    return role if isinstance(role, Skip) else _source(role, None)


def own_settings(role: Source) -> SettingsFile:
    return SettingsFile(role.path, parse_toml(role.content.text)[0])


@query
def _in_file(snap: Snapshot, path: str) -> _Role | Skip:
    return _open(snap, path, "", {})


def _roles_of(snap: Snapshot, layer: SettingsFile) -> Iterator[_Role | Skip]:
    taken = set()
    for name, table, path in _declared(snap, layer):
        role = (
            _open(snap, path, name, table)
            if path
            else _read(value_source(snap, _KIND, layer.path, ""), name, table)
        )
        if isinstance(role, _Role):
            taken.add(path)
        # A fault in a table is none of the whole settings file.
        yield role._replace(why=Why.NOT_RECOGNIZED) if isinstance(role, Skip) and not path else role
    if layer.path.endswith("managed_config.toml"):
        return
    for path in sorted(set(existing(snap, paths.parent(layer.path), _FILES)) - taken):
        yield _in_file(snap, path)


def _declared(snap: Snapshot, layer: SettingsFile) -> Iterator[tuple[str, dict[str, Any], str | None]]:
    """Each `[agents.NAME]` table, with the file that it names."""
    tables = layer.get("agents")
    for name, table in sorted(tables.items()) if isinstance(tables, dict) else ():
        if isinstance(table, dict):
            file = table.get("config_file")
            yield name, table, path_in(snap, layer.path, file) if isinstance(file, str) else None


def _open(snap: Snapshot, path: str, name: str, table: Mapping[str, Any]) -> _Role | Skip:
    if not snap.is_file(path):
        return not_a_file(path, snap.entry(path).kind)
    file = entry_source(snap, _KIND, path)
    if file.content.fault and not file.content.was_read:
        return Skip(path, Why.LIMIT, f"it is {file.content.fault.cause}")
    return _read(file, name, table)


def _read(file: Source, declared_name: str, table: Mapping[str, Any]) -> _Role | Skip:
    """A file that a table declares needs neither a name nor instructions of its own."""
    if file.content.fault:
        return Skip(file.path, Why.INVALID, f"it is {file.content.fault.cause}", file.content.fault.remedy)
    own, syntax = parse_toml(file.content.text)
    if syntax:
        return Skip(file.path, Why.INVALID, syntax.cause, syntax.remedy)
    values = {key: table[key] for key in ("description", "nickname_candidates") if key in table} | own
    if fault := key_fault(values):
        return Skip(file.path, Why.INVALID, *fault)
    name = values.get("name", "").strip() or declared_name
    if not name:
        return _lacks(file, "name")
    if not declared_name and _INSTRUCTIONS not in values:
        return _lacks(file, _INSTRUCTIONS)
    return _Role(file, name, values)


def _source(role: _Role, inherited_description: str | None) -> Source | Skip:
    if (description := role.values.get("description", inherited_description)) is None:
        return _lacks(role.file, "description")
    fixed = [
        f"{key}: {role.values[key]}" for key in ("model", "model_reasoning_effort") if key in role.values
    ]
    listing = "\n".join(
        [f"{role.name}: {{", description.strip(), *(f"- fixed {each}" for each in fixed), "}"]
    )
    text = role.values.get(_INSTRUCTIONS, "")
    return role.file._replace(
        trigger=InSubagent(role.name), listing=listing, unfollowed=NO_EXPANSION, prepare=lambda _: text
    )


def _lacks(file: Source, key: str) -> Skip:
    return Skip(file.path, Why.INVALID, f"it has no {code(key)}", "Add that key, above the first table")
