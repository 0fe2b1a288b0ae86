"""Codex's subagents, which it calls roles: a TOML file each, or a table in `config.toml`."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from agents_lsp.hosts.base import NO_EXPANSION
from agents_lsp.hosts.codex.role_keys import key_fault
from agents_lsp.hosts.codex.settings import layers, path_in, setting
from agents_lsp.hosts.definitions import first_of_each_name, name_taken
from agents_lsp.hosts.search import entry_source, existing, value_source
from agents_lsp.hosts.settings import SettingsFile, parse_toml
from agents_lsp.model.sources import Found, InSubagent, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

ROLE_FILES = ("agents/**/*.toml",)
_KIND = SourceKind.SUBAGENT
_INSTRUCTIONS = "developer_instructions"
_NAMED_IN_LISTING = ("model", "model_reasoning_effort")


class _Role(NamedTuple):
    file: Source
    name: str
    values: Mapping[str, Any]
    is_table: bool = False
    """It has no file of its own."""


def find_roles(snap: Snapshot, start: str) -> Found:
    """A stronger layer's role hides a weaker one's of that name, and takes from it what it lacks."""
    found, weaker = Found(), dict[str, _Role]()
    for layer in layers(snap, start).in_force:
        made: list[Source | Skip] = []
        first: dict[str, _Role] = {}
        for role in _roles_of(snap, layer):
            if isinstance(role, Skip):
                made.append(role)
            elif first.setdefault(role.name, role) is not role:
                made.append(name_taken(snap, _named(role), first[role.name].file.path))
        for role in (_on_top_of(each, weaker.get(each.name)) for each in first.values()):
            made.append(source := _source(role))
            if isinstance(source, Source):
                weaker[role.name] = role
        sources = tuple(each for each in made if isinstance(each, Source))
        skipped = tuple(each._replace(kind=_KIND) for each in made if isinstance(each, Skip))
        found = Found(sources, skipped).then(found)
    untrusted = (
        Skip(path, Why.UNTRUSTED, "the project is not trusted", "Mark it as trusted in Codex", kind=_KIND)
        for layer in layers(snap, start).untrusted
        for path in existing(snap, paths.parent(layer.path), ROLE_FILES)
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
    return role if isinstance(role, Skip) else _source(role)


def own_settings(role: Source) -> SettingsFile:
    return SettingsFile(role.path, parse_toml(role.content.text)[0])


@query
def _in_file(snap: Snapshot, path: str) -> _Role | Skip:
    return _open(snap, path, "", {})


def _roles_of(snap: Snapshot, layer: SettingsFile) -> Iterator[_Role | Skip]:
    taken = set()
    for name, table, path in _declared(snap, layer):
        if path is None:
            role = _read(value_source(snap, _KIND, layer.path, ""), name, table)
            yield _of_table(role) if isinstance(role, Skip) else role._replace(is_table=True)
            continue
        yield (role := _open(snap, path, name, table))
        if isinstance(role, _Role):
            taken.add(path)
    if layer.path.endswith("managed_config.toml"):
        return
    for path in sorted(set(existing(snap, paths.parent(layer.path), ROLE_FILES)) - taken):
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


def _on_top_of(role: _Role, weaker: _Role | None) -> _Role:
    if weaker is None:
        return role
    if role.is_table:
        return weaker._replace(values={**weaker.values, **role.values})
    return role._replace(values={"description": weaker.values["description"], **role.values})


def _source(role: _Role) -> Source | Skip:
    if "description" not in role.values:
        skip = _lacks(role.file, "description")
        return _of_table(skip) if role.is_table else skip
    fixed = [f"- fixed {key}: {role.values[key]}" for key in _NAMED_IN_LISTING if key in role.values]
    listing = "\n".join([f"{role.name}: {{", role.values["description"].strip(), *fixed, "}"])
    text = role.values.get(_INSTRUCTIONS, "")
    return _named(role)._replace(listing=listing, unfollowed=NO_EXPANSION, prepare=lambda _: text)


def _named(role: _Role) -> Source:
    return role.file._replace(trigger=InSubagent(role.name))


def _of_table(skip: Skip) -> Skip:
    """A fault in one table does not make the settings file a broken role."""
    return skip._replace(
        why=Why.NOT_RECOGNIZED, reason=f"a table under `agents` is no role, as {skip.reason}"
    )


def _lacks(file: Source, key: str) -> Skip:
    return Skip(file.path, Why.INVALID, f"it has no {code(key)}", "Add that key, above the first table")
