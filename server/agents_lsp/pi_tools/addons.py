"""The extensions and the bundle of a start, as Pi's host takes them into its prompt."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from agents_lsp.hosts.pi import file_reference, package, sections
from agents_lsp.hosts.pi.models import Model
from agents_lsp.hosts.pi.notes import SEE_LIVE, manifest_notes, missing_notes
from agents_lsp.hosts.pi.render import Addons, Applied
from agents_lsp.hosts.pi.resources.model import Presence, Resource
from agents_lsp.hosts.pi.sections import PREAMBLE, Section
from agents_lsp.hosts.pi.wording import ToolWording
from agents_lsp.model.prompt import Part
from agents_lsp.pi_tools.bundle.apply import apply_bundle, subagent_names, subagent_prompt, why_not_applied
from agents_lsp.pi_tools.bundle.model import Bundle, bundle_for, expansion_of, owner_of
from agents_lsp.pi_tools.source.model import Extension
from agents_lsp.pi_tools.tools import PiTool, entries_for, tools_of
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace.snapshot import Snapshot

_SECTION_NAME = re.compile(r"[a-z][a-z0-9_-]*")


class InstalledAddons(Addons):
    def __init__(self, snap: Snapshot, start: str) -> None:
        super().__init__(snap, start)
        self._bundle = bundle_for(snap, start)

    def subagents(self) -> list[str]:
        return subagent_names(self.snap, self._bundle) if self._bundle else []

    def subagent_prompt(self, name: str) -> list[Part]:
        return (
            subagent_prompt(self.snap, self._bundle, name) if self._bundle else super().subagent_prompt(name)
        )

    def active_tools(self) -> list[ToolWording]:
        return [tool.effective for tool in self._tools if tool.is_active]

    def is_builtin(self, name: str) -> bool:
        return any(tool.name == name and tool.registration is None for tool in self._tools)

    def apply(
        self, built: list[Section], active: list[str], custom_prompt: str, model: Model | None
    ) -> Applied:
        snap, bundle = self.snap, self._bundle
        extensions = _summarize_extensions(snap, self.start, bundle, active)
        built = sections.with_written(built, (section for each in extensions for section in each.sections))
        caveats = [*_extension_caveats(extensions, model), *_duplicate_tool_caveats(extensions)]
        if bundle is None:
            return Applied(built, caveats)
        applied = apply_bundle(snap, bundle, built, active, custom_prompt)
        is_reworded = any(tool.own != tool.effective for tool in self._tools if tool.name in active)
        caveats += _bundle_caveats(snap, self.start, bundle, changes_prompt=applied != built or is_reworded)
        notes = [*filter(None, [why_not_applied(snap, bundle)]), *missing_notes(snap, bundle.entries)]
        return Applied(applied, caveats, [*notes, *manifest_notes(snap, bundle.root)])

    @cached_property
    def _tools(self) -> list[PiTool]:
        return tools_of(self.snap, self.start, self._bundle)


def _bundle_caveats(snap: Snapshot, start: str, bundle: Bundle, *, changes_prompt: bool) -> Iterator[str]:
    """A bundle is shown as its author means it, which Pi may not follow."""
    installed = {snap.entry(entry.path).real for entry in entries_for(snap, start, None)}
    if any(snap.entry(entry.path).real not in installed for entry in bundle.entries if entry.enabled):
        yield f"The bundle of {snap.label(bundle.folder)} is shown as if it were installed in Pi."
    if changes_prompt and ((owner := owner_of(snap, bundle)) or not package.is_installed(snap, start)):
        who = snap.label(owner.path) if owner else "an extension"
        yield f"Pi does not read {snap.label(bundle.folder)}; {who} is assumed to apply it. {SEE_LIVE}"


class ExtensionSummary(NamedTuple):
    name: str
    """How a note calls the extension."""
    sections: tuple[Section, ...] = ()
    tools: tuple[str, ...] = ()
    """Those that it surely registers."""
    unknowns: tuple[str, ...] = ()
    """What only running it can tell, each worded to follow "The extension X"."""
    failure: str | None = None
    """Why Pi cannot load it, worded the same way."""
    adds_models: bool = False


def _summarize_extensions(
    snap: Snapshot, start: str, bundle: Bundle | None, active: Collection[str]
) -> list[ExtensionSummary]:
    """In load order. Of their tools, only the `active` ones can leave something unknown."""
    found: list[ExtensionSummary] = []
    expander = None
    for entry in entries_for(snap, start, bundle):
        if entry.presence is Presence.MISSING:
            continue
        if entry.presence is Presence.UNSEEN:
            found.append(ExtensionSummary(_name(snap, entry), unknowns=("lies outside what was read",)))
        elif package.is_ours(snap, entry):
            # What it does to the prompt is what `render` does.
            found.append(ExtensionSummary(code(package.NAME), tools=package.TOOLS))
        elif file_reference.is_file_reference(entry) and (mode := expansion_of(snap, start).mode) != "off":
            expander = _name(snap, entry)
            unknowns = tuple(file_reference.unknowns(snap, entry, mode))
            found.append(ExtensionSummary(expander, unknowns=unknowns))
        else:
            summary = _read(snap, entry, active)
            if expander and summary.sections:
                late = f"writes sections after {expander}, which may have fixed the prompt by then"
                summary = summary._replace(unknowns=(*summary.unknowns, late))
            found.append(summary)
    return found


def _name(snap: Snapshot, entry: Resource) -> str:
    return code(entry.package_name) if entry.package and entry.package_name else snap.label(entry.path)


def _read(snap: Snapshot, entry: Resource, active: Collection[str]) -> ExtensionSummary:
    # Most starts have no extension, and need no parser.
    from agents_lsp.pi_tools.source import startup
    from agents_lsp.pi_tools.source.effects import Kind, effects_of
    from agents_lsp.pi_tools.source.extension import read_extension
    from agents_lsp.pi_tools.source.modules import is_large, module_at

    name, extension = _name(snap, entry), read_extension(snap, entry.path)
    if not extension.is_read:
        return ExtensionSummary(name, unknowns=("could not be read",))
    tools = tuple(dict.fromkeys(tool.name for tool in extension.tools if tool.is_certain))
    unknowns = list(_about_tools(extension, active))
    if unknowns and is_large(module_at(snap, path) for path in extension.files):
        # Reading on would take seconds, and could not make the prompt exact.
        return ExtensionSummary(
            name, (), tools, (*unknowns, "is too large to search for changes to the prompt")
        )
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
    unknowns += (f"uses {code(means)}" for means in startup.other_apis_used(snap, extension.files))
    return ExtensionSummary(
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


def _extension_caveats(extensions: Sequence[ExtensionSummary], model: Model | None) -> Iterator[str]:
    # A package may have many entries, and gets one note.
    unknowns: dict[str, dict[str, None]] = {}
    for each in extensions:
        if each.failure:
            yield f"Pi may refuse to start, as the extension {each.name} {each.failure}. {SEE_LIVE}"
            continue
        clauses = list(each.unknowns)
        if each.adds_models and model and model.context_window is None:
            clauses.append("registers a provider, which may give the model another name")
        unknowns.setdefault(each.name, {}).update(dict.fromkeys(clauses))
    for name, known in unknowns.items():
        if known:
            yield f"The extension {name} {'; it '.join(known)}. {SEE_LIVE}"


def _duplicate_tool_caveats(extensions: Sequence[ExtensionSummary]) -> Iterator[str]:
    owners: dict[str, ExtensionSummary] = {}
    for each in extensions:
        for tool in each.tools:
            if (first := owners.setdefault(tool, each)) is not each:
                yield f"Pi refuses to start, as both {first.name} and {each.name} register {code(tool)}."
