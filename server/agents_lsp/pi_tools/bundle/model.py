"""A bundle: its prompt folder, its extensions, their tools, and the one that owns the prompt."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from agents_lsp.hosts.pi import bundles
from agents_lsp.hosts.pi.expansion import Expansion, expansion_for
from agents_lsp.hosts.pi.package import is_ours
from agents_lsp.hosts.pi.resources.model import Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.resolve import agent_folder_resources, loaded, project_resources
from agents_lsp.hosts.pi.resources.scan import package_resources
from agents_lsp.pi_tools.bundle.catalog import Catalog, read_catalog
from agents_lsp.pi_tools.bundle.layout import Routing, Sections, read_routing, read_sections
from agents_lsp.pi_tools.bundle.origins import in_workspace, source_files
from agents_lsp.pi_tools.bundle.reader import ConfigFile
from agents_lsp.pi_tools.bundle.record import read_record
from agents_lsp.pi_tools.source.model import Extension, Place, Tool, Unresolved
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

_USUAL_NAME = "system-prompt"


class LiveTools(NamedTuple):
    """What `check --live` puts on the snapshot."""

    by_entry: Mapping[tuple[str, str], tuple[Tool, ...]]
    """By bundle root and entry, for each that Pi loaded: the tools that its source does not show."""


class Bundle(NamedTuple):
    root: str
    folder: str
    """The prompt folder."""
    catalog: Catalog
    routing: Routing
    sections: Sections
    entries: tuple[Resource, ...]
    """Its extensions in load order, with those that are missing or out of reach. Not our own package."""

    @property
    def is_valid(self) -> bool:
        """If not, the whole prompt folder changes nothing."""
        return not any(file.invalid for file in self.config_files)

    @property
    def config_files(self) -> tuple[ConfigFile, ...]:
        return tuple(part.file for part in (self.catalog, self.routing, self.sections) if part.file.exists)


@query
def bundle_at(snap: Snapshot, folder: str) -> Bundle | None:
    """The bundle whose prompt folder this is."""
    root = bundles.bundle_root(snap, folder)
    if root is None:
        return None
    return Bundle(
        root,
        folder,
        read_catalog(snap, paths.child(folder, bundles.TOOLS_FILE)),
        read_routing(snap, paths.child(folder, bundles.ROUTING_FILE)),
        read_sections(snap, paths.child(folder, bundles.SECTIONS_FILE)),
        tuple(entry for entry in loaded(snap, mentioned_entries(snap, root)) if not is_ours(snap, entry)),
    )


def mentioned_entries(snap: Snapshot, root: str) -> list[Resource]:
    """A bundle's extensions, with those that are disabled or met twice."""
    entries = list(project_resources(snap, root, ResourceType.EXTENSIONS))
    if bundles.is_agent_folder(snap, root):
        entries += agent_folder_resources(snap, root, ResourceType.EXTENSIONS)
    if bundles.is_package(snap, root):
        entries += package_resources(snap, root, ResourceType.EXTENSIONS)
    return [each for entry in entries for each in in_workspace(snap, entry)]


def bundle_for(snap: Snapshot, start: str) -> Bundle | None:
    folder = bundles.prompt_folder_for(snap, start)
    return bundle_at(snap, folder) if folder else None


@query
def expansion_of(snap: Snapshot, start: str) -> Expansion:
    bundle = bundle_for(snap, start)
    return expansion_for(snap, start, has_owner=bundle is not None and owner_of(snap, bundle) is not None)


def extensions_of(snap: Snapshot, bundle: Bundle) -> list[Extension]:
    """One for each entry that is not missing, with the tools that a live run or the record adds."""
    read, live = read_entries(snap, bundle), snap.inputs.live
    extensions = [extension for _, extension in read]
    if (record := read_record(snap, bundle.root)).packages:
        from agents_lsp.pi_tools.bundle.dependencies import with_recorded_tools

        extensions = with_recorded_tools(snap, record, read)
    if isinstance(live, LiveTools):
        for index, (entry, each) in enumerate(read):
            if (tools := live.by_entry.get((bundle.root, entry.path))) is not None:
                extensions[index] = each._replace(tools=each.tools + tools, unresolved=(), is_observed=True)
    return extensions


def read_entries(snap: Snapshot, bundle: Bundle) -> list[tuple[Resource, Extension]]:
    """What the source alone shows. Only this loads the TypeScript parser."""
    read = []
    for entry in bundle.entries:
        if sources := source_files(snap, entry):
            read.append((entry, _read(snap, entry, sources)))
        elif entry.presence is not Presence.MISSING or entry.is_third_party:
            read.append((entry, _unread(snap, entry)))
    return read


def _read(snap: Snapshot, entry: Resource, sources: list[str]) -> Extension:
    from agents_lsp.pi_tools.source.extension import read_extension

    parts = [read_extension(snap, path) for path in sources]
    if not all(part.is_read for part in parts):
        return _unread(snap, entry)
    return Extension(
        entry.path,
        tuple(dict.fromkeys(file for part in parts for file in part.files)),
        tuple(tool for part in parts for tool in part.tools),
        tuple(each for part in parts for each in part.unresolved),
    )


def _unread(snap: Snapshot, entry: Resource) -> Extension:
    listing = entry.listing
    place = Place(listing.file, listing.span(snap)) if listing else Place(entry.path, Span(0, 0))
    return Extension(entry.path, unresolved=(Unresolved(place, entry.package_name),), is_read=False)


def owner_of(snap: Snapshot, bundle: Bundle) -> Resource | None:
    """`pi.owner` is a path from the config's folder, or from the bundle's."""
    own = [entry for entry in bundle.entries if not entry.is_third_party]
    config = config_for(snap, bundle.root)
    if config.pi.owner is None:
        return next((entry for entry in own if _name_of(entry.path) == _USUAL_NAME), None)
    spelled = config.pi.owner.replace("\\", "/")
    named = {snap.entry(paths.resolve(base, spelled)).real for base in (config.folder, bundle.root)}
    return next((entry for entry in own if named & _paths_of(snap.entry(entry.path).real)), None)


def _paths_of(entry: str) -> set[str]:
    """An index file also goes by its folder."""
    return {entry, os.path.dirname(entry)} if paths.stem(entry) == "index" else {entry}


def _name_of(entry: str) -> str:
    return paths.stem(os.path.dirname(entry)) if paths.stem(entry) == "index" else paths.stem(entry)
