"""A bundle: its prompt folder, its extensions and the tools that they register."""

from typing import NamedTuple

from agents_lsp.hosts.pi import bundles as discovery
from agents_lsp.hosts.pi.package import is_ours
from agents_lsp.hosts.pi.resources.model import Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.packages import package_resources
from agents_lsp.hosts.pi.resources.resolve import loaded, project_resources
from agents_lsp.live.model import LiveTools
from agents_lsp.pi_tools.bundle.catalog import Catalog, read_catalog
from agents_lsp.pi_tools.bundle.reader import ConfigFile
from agents_lsp.pi_tools.bundle.record import read_record
from agents_lsp.pi_tools.bundle.routing import Routing, read_routing
from agents_lsp.pi_tools.bundle.sections import Sections, read_sections
from agents_lsp.pi_tools.source.model import Extension, Place, Unresolved
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot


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
    root = discovery.bundle_root(snap, folder)
    if root is None:
        return None
    entries = list(project_resources(snap, root, ResourceType.EXTENSIONS))
    if discovery.is_package(snap, root):
        entries += package_resources(snap, root, ResourceType.EXTENSIONS)
    return Bundle(
        root,
        folder,
        read_catalog(snap, paths.child(folder, discovery.TOOLS_FILE)),
        read_routing(snap, paths.child(folder, discovery.ROUTING_FILE)),
        read_sections(snap, paths.child(folder, discovery.SECTIONS_FILE)),
        tuple(entry for entry in loaded(snap, entries) if not is_ours(snap, entry)),
    )


def extensions_of(snap: Snapshot, bundle: Bundle) -> list[Extension]:
    """One for each entry that is not missing, with the tools that a live run or the record adds."""
    read, live = read_entries(snap, bundle), snap.inputs.live
    extensions = [extension for _, extension in read]
    if (record := read_record(snap, bundle.root)).packages:
        from agents_lsp.pi_tools.bundle.recorded import with_recorded_tools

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
        if entry.presence is Presence.FOUND and not entry.is_third_party:
            from agents_lsp.pi_tools.source.extension import read_extension

            extension = read_extension(snap, entry.path)
            read.append((entry, extension if extension.is_read else _unread(snap, entry)))
        elif entry.presence is not Presence.MISSING or entry.is_third_party:
            read.append((entry, _unread(snap, entry)))
    return read


def _unread(snap: Snapshot, entry: Resource) -> Extension:
    listing = entry.listing
    place = Place(listing.file, listing.span(snap)) if listing else Place(entry.path, Span(0, 0))
    return Extension(entry.path, unresolved=(Unresolved(place, entry.package_name),), is_read=False)
