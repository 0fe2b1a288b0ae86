"""What each extension of a start does to the prompt: the sections that we can show, and the rest."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from agents_lsp.hosts.pi import package
from agents_lsp.hosts.pi.expansion import expansion_for
from agents_lsp.hosts.pi.resources.model import Presence, Resource
from agents_lsp.hosts.pi.sections import PREAMBLE, Section
from agents_lsp.model.prompt import Part
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.source.model import Extension
from agents_lsp.pi_tools.tools import entries_for
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace.snapshot import Snapshot

_SECTION_NAME = re.compile(r"[a-z][a-z0-9_-]*")
_EXPANDER = re.compile(r"(?<![^/\\:])pi-file-reference(?![^/\\@.])")


class Influence(NamedTuple):
    name: str
    """How a note calls the extension."""
    sections: tuple[Section, ...] = ()
    tools: tuple[str, ...] = ()
    """Those that it surely registers."""
    unknowns: tuple[str, ...] = ()
    """Clauses on what only running it can tell."""
    failure: str | None = None
    """A clause on why Pi cannot load it."""
    adds_models: bool = False


def influences(snap: Snapshot, start: str, bundle: Bundle | None, active: Collection[str]) -> list[Influence]:
    """In load order. Of their tools, only the `active` ones can leave something unknown."""
    found: list[Influence] = []
    expander = None
    for entry in entries_for(snap, start, bundle):
        if entry.presence is Presence.MISSING:
            continue
        if entry.presence is Presence.UNSEEN:
            found.append(Influence(_name(snap, entry), unknowns=("lies outside what was read",)))
        elif package.is_ours(snap, entry):
            # What it does to the prompt is what `render` does.
            found.append(Influence(code(package.NAME), tools=package.TOOLS))
        elif _EXPANDER.search(entry.package or entry.path) and expansion_for(snap, start).mode != "off":
            expander = _name(snap, entry)
        else:
            influence = _read(snap, entry, active)
            if expander and influence.sections:
                late = f"writes sections after {expander}, which may have fixed the prompt by then"
                influence = influence._replace(unknowns=(*influence.unknowns, late))
            found.append(influence)
    return found


def _name(snap: Snapshot, entry: Resource) -> str:
    return code(entry.package_name) if entry.package and entry.package_name else snap.label(entry.path)


def _read(snap: Snapshot, entry: Resource, active: Collection[str]) -> Influence:
    # Most starts have no extension, and need no parser.
    from agents_lsp.pi_tools.source import startup
    from agents_lsp.pi_tools.source.effects import Kind, effects_of
    from agents_lsp.pi_tools.source.extension import read_extension
    from agents_lsp.pi_tools.source.modules import is_large, module_at

    name, extension = _name(snap, entry), read_extension(snap, entry.path)
    if not extension.is_read:
        return Influence(name, unknowns=("could not be read",))
    tools = tuple(dict.fromkeys(tool.name for tool in extension.tools if tool.is_certain))
    unknowns = list(_about_tools(extension, active))
    if unknowns and is_large(module_at(snap, path) for path in extension.files):
        # Reading on would take seconds, and could not make the prompt exact.
        return Influence(name, (), tools, (*unknowns, "is too large to search for changes to the prompt"))
    sections = []
    for effect in effects_of(snap, entry.path):
        if effect.kind is Kind.UNREAD:
            if effect.name != "setActiveTools" or not startup.is_on_demand(snap, effect.place):
                unknowns.append(f"may change the prompt or the tools through {_means(effect.name)}")
        elif effect.kind is not Kind.WRITES_SECTION:
            unknowns.append(effect.kind.value)
        elif effect.name == PREAMBLE or not _SECTION_NAME.fullmatch(effect.name):
            unknowns.append(f"writes a section named {code(effect.name)}, which Pi does not allow")
        elif effect.text is None or not effect.is_certain:
            how = "with computed text" if effect.text is None else "under a condition"
            unknowns.append(f"writes the section {code(effect.name)} {how}")
        else:
            sections.append(Section(effect.name, [Part(effect.text, "extension", effect.place.path)]))
    unknowns += (f"uses {code(means)}" for means in startup.other_means(snap, extension.files))
    return Influence(
        name,
        tuple(sections),
        tools,
        tuple(dict.fromkeys(unknowns)),
        next(startup.load_failures(snap, extension.files), None),
        startup.registers_providers(snap, extension.files),
    )


def _about_tools(extension: Extension, active: Collection[str]) -> Iterator[str]:
    for each in extension.unresolved:
        if each.package:
            yield f"wraps {code(each.package)}, whose code is not read"
        else:
            yield "may register tools that its source does not name"
    sent = [tool for tool in extension.tools if tool.name in active]
    computed = [
        tool
        for tool in sent
        if None in (tool.description, tool.snippet, tool.guidelines) and not tool.builtin
    ]
    for clause, tools in (
        ("registers some tools only under a condition", [tool for tool in sent if not tool.is_certain]),
        ("computes whether some tools are active", [tool for tool in sent if tool.is_active is None]),
        ("computes the wording of some tools", computed),
    ):
        if tools:
            yield f"{clause}: {listed([*dict.fromkeys(code(tool.name) for tool in tools)])}"


def _means(name: str) -> str:
    return name if " " in name else code(name)
