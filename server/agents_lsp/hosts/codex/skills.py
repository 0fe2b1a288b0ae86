"""One skill as Codex reads it, and what typing `$name` sends."""

import os
import re
from collections.abc import Sequence
from typing import Any

from agents_lsp.hosts.base import NO_EXPANSION, Added, Load
from agents_lsp.hosts.codex.frontmatter import FRONTMATTER, Header, read_header
from agents_lsp.hosts.codex.listing import built_in_skills, entry, lists_descriptions
from agents_lsp.hosts.codex.settings import home_folder
from agents_lsp.hosts.definitions import comment_flaws, no_frontmatter, with_text
from agents_lsp.model.sources import OnInvoke, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.syntax.frontmatter import InvalidYaml
from agents_lsp.syntax.lax_yaml import parse_yaml
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object

_LONGEST_NAME = 64
POLICY_FILE = "agents/openai.yaml"
_PRODUCTS = ("codex", "chatgpt", "atlas", "CODEX", "CHATGPT", "ATLAS")
_PLUGIN_FOLDERS = (".codex-plugin", ".claude-plugin", ".cursor-plugin")
_MENTION = regex(r"\$([\w:-]+)", re.ASCII)
_VARIABLES = (
    "PATH",
    "HOME",
    "USER",
    "SHELL",
    "PWD",
    "TMPDIR",
    "TEMP",
    "TMP",
    "LANG",
    "TERM",
    "XDG_CONFIG_HOME",
)


def parse_skill(snap: Snapshot, start: str, file: Source) -> Source | Skip:
    """Once it is invoked, the whole file is sent, frontmatter and all."""
    yaml, body_start = FRONTMATTER.split(file.content.text.replace("\r\n", "\n"))
    if fault := file.content.fault:
        return Skip(file.path, Why.INVALID, f"it is {fault.cause}", fault.remedy)
    if not body_start or not yaml:
        return no_frontmatter(file)
    if file.content.bom:
        reason = "a byte order mark stands before its first `---`"
        return Skip(file.path, Why.INVALID, reason, "Save it as UTF-8 without one")
    header = read_header(yaml)
    if isinstance(header, InvalidYaml):
        why = Why.LIMIT if header.is_too_deep else Why.INVALID
        remedy = "" if header.is_too_deep else "Correct the YAML, and quote any value that is prose"
        return Skip(file.path, why, f"its frontmatter is {header.cause}", remedy)
    folder = paths.parent(file.real)
    header = header._replace(name=header.name or " ".join(os.path.basename(folder).split()))
    if len(header.name) > _LONGEST_NAME:
        reason = f"its name has more than {_LONGEST_NAME} characters"
        return Skip(file.path, Why.INVALID, reason, "Give it a shorter `name`")
    if not header.description:
        reason = "its frontmatter has no text under `description`"
        return Skip(file.path, Why.INVALID, reason, "Add a `description` that says when to use it")
    skill = _with_policy(snap, start, file, header)
    if isinstance(skill, Source) and skill.listing and lists_descriptions(snap, start):
        return skill._replace(flaws=comment_flaws(yaml))
    return skill


def invoke(load: Load, available: Sequence[Source], name: str, arguments: str) -> Added | None:
    """The arguments stay in the user's message, where each further `$name` counts too."""
    skills = [each for each in available if each.kind is SourceKind.SKILL]
    typed = _MENTION.findall(f"${name} {arguments}")
    if not any(each.name == name for each in skills):
        return None
    taken = [*(each.name for each in skills), *built_in_skills(load.snap, load.start)]
    sendable = {each for each in typed if taken.count(each) == 1 and each.upper() not in _VARIABLES}
    sent = [with_text(each, _in_tags(each)) for each in skills if each.name in sendable]
    if name in sendable:
        return Added(sent)
    cause = "several skills have that name" if taken.count(name) > 1 else "it does not take that for a name"
    return Added(sent, notes=[f"Codex loads nothing for {code('$' + name)}, as {cause}."])


def _in_tags(skill: Source) -> str:
    return f"<skill>\n<name>{skill.name}</name>\n<path>{skill.real}</path>\n{skill.text}\n</skill>"


def _with_policy(snap: Snapshot, start: str, file: Source, header: Header) -> Source | Skip:
    folder = paths.parent(file.real)
    policy = policy_in(snap, paths.resolve(folder, POLICY_FILE))
    if (products := policy.get("products")) and "codex" not in map(str.lower, products):
        return Skip(file.path, Why.DISABLED, f"its {code(POLICY_FILE)} keeps it for other products")
    name = _plugin_prefix(snap, folder) + header.name
    skill = file._replace(trigger=OnInvoke(name), unfollowed=NO_EXPANSION)
    if policy.get("allow_implicit_invocation") is False:
        return skill
    description = header.description if lists_descriptions(snap, start) else ""
    return skill._replace(listing=entry(name, description, _below_root(snap, start, file.path)))


def policy_in(snap: Snapshot, path: str) -> dict[str, Any]:
    """A file with any fault counts for nothing."""
    fields = parse_yaml(snap.read(path).text, allow_repeats=True) if snap.is_file(path) else {}
    if isinstance(fields, InvalidYaml) or not isinstance(policy := fields.get("policy"), dict):
        return {}
    products = policy.get("products") or []
    is_valid = (
        all(isinstance(fields.get(key), dict | None) for key in ("interface", "dependencies"))
        and isinstance(policy.get("allow_implicit_invocation"), bool | None)
        and isinstance(products, list)
        and all(each in _PRODUCTS for each in products)
    )
    return policy if is_valid else {}


def _plugin_prefix(snap: Snapshot, folder: str) -> str:
    """A plugin's manifest at or above the skill gives it a namespace, even if the plugin is not installed."""
    names = (plugin_name(snap, each) for each in paths.ancestors(folder))
    return next((f"{name}:" for name in names if name), "")


@query
def plugin_name(snap: Snapshot, folder: str) -> str:
    for own in (each for each in _PLUGIN_FOLDERS if each in snap.names(folder)):
        if snap.is_file(path := paths.resolve(folder, f"{own}/plugin.json")):
            manifest = json_object(snap, path)
            name = manifest.get("name", "")
            is_valid = isinstance(name, str) and (manifest or snap.read(path).text.strip() == "{}")
            return (name if name.strip() else os.path.basename(folder)) if is_valid else ""
    return ""


def _below_root(snap: Snapshot, start: str, path: str) -> str:
    owners = (".agents", ".codex", os.path.basename(home_folder(snap, start)))
    roots = (
        each
        for each in paths.ancestors(path)
        if os.path.basename(each) == "skills" and os.path.basename(paths.parent(each)) in owners
    )
    return paths.relative(path, next(roots, paths.parent(paths.parent(path))))
