"""Every place that names one tool, in all the bundles that share its source."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agents_lsp.analysis.referrers import all_starts
from agents_lsp.hosts.pi.bundles import prompt_folder_for, prompt_folders
from agents_lsp.pi_tools.bundle import mentions
from agents_lsp.pi_tools.bundle.model import Bundle, bundle_at, extensions_of
from agents_lsp.pi_tools.source.model import Place, Tool
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.snapshot import CONFIG_NAME, Snapshot
from agents_lsp.workspace.tree import tree


class BundleFiles(NamedTuple):
    """Those that may name a bundle's tools, besides its JSONC files."""

    sources: set[str]
    texts: set[str]
    """Its instruction files, and the Markdown in its prompt folder."""
    definitions: set[str]
    configs: set[str]


class References(NamedTuple):
    """By real path. A span is that of the bare name, or of the code that computes it."""

    declarations: set[Place]
    uses: set[Place]


def all_bundles(snap: Snapshot) -> list[Bundle]:
    return [bundle for folder in prompt_folders(snap) if (bundle := bundle_at(snap, folder))]


def registrations(snap: Snapshot, bundle: Bundle, name: str) -> list[Tool]:
    return [tool for tool in mentions.registered(snap, bundle) if tool.name == name]


def bundles_sharing(snap: Snapshot, bundle: Bundle, name: str) -> list[Bundle]:
    """This one first. Another bundle's own tool of the same name is another tool."""
    found, others = [bundle], [each for each in all_bundles(snap) if each.folder != bundle.folder]
    for member in found:
        places = {tool.place for tool in registrations(snap, member, name)}
        for other in [*others] if places else ():
            if any(tool.place in places for tool in registrations(snap, other, name)):
                others.remove(other)
                found.append(other)
    return found


def files_of(wide: Snapshot, bundles: Sequence[Bundle]) -> BundleFiles:
    """`wide` reaches the machine, so that git-ignored instruction files count."""
    snap, files = wide.shared, BundleFiles(set(), set(), set(), set())
    for bundle in bundles:
        files.sources.update(path for each in extensions_of(snap, bundle) for path in each.files)
        folders = [bundle.root, bundle.folder]
        for start in all_starts(wide, within=bundle.root):
            if prompt_folder_for(snap, start.folder) == bundle.folder:
                folders.append(start.folder)
                for file in start.files.values():
                    if paths.is_within(file.path, snap.root):
                        (files.definitions if file.definition else files.texts).add(file.path)
        files.configs.update(paths.child(config_for(snap, each).folder, CONFIG_NAME) for each in folders)
        for folder in tree(snap).folders:
            if paths.is_within(folder, bundle.folder):
                inside = (paths.child(folder, name) for name in snap.names(folder))
                files.texts.update(snap.entry(path).real for path in inside if paths.is_markdown(path))
    return files


def references_to(wide: Snapshot, bundles: Sequence[Bundle], files: BundleFiles, name: str) -> References:
    snap = wide.shared
    tools = (tool for bundle in bundles for tool in registrations(snap, bundle, name))
    declarations = {bare(wide, tool.place, name) for tool in tools if not tool.package}
    uses = {bare(wide, place, name) for place in _uses(wide, bundles, files, name)}
    return References(declarations, uses - declarations)


def _uses(wide: Snapshot, bundles: Sequence[Bundle], files: BundleFiles, name: str) -> Iterator[Place]:
    for bundle in bundles:
        if entry := bundle.catalog.entries.get(name):
            yield Place(bundle.catalog.file.path, entry.span)
        conditions = (tool for rule in bundle.routing.rules for tool in rule.tools)
        yield from (Place(bundle.routing.file.path, each.span) for each in conditions if each.value == name)
    for path in files.sources:
        yield from (Place(path, span) for span in mentions.uses_in_source(wide.shared, path, name))
    for find, searched in ((mentions.code_spans, files.texts), (mentions.excluded_tools, files.configs)):
        for path in searched:
            yield from (Place(path, each.span) for each in find(wide.read(path).text) if name in each.names)


def bare(snap: Snapshot, place: Place, name: str) -> Place:
    """Without quotes, backticks or `()`."""
    (start, end), text = place.span, snap.read(place.path).text
    if text[start:end].strip("\"'` ").removesuffix("()") == name:
        start = text.index(name, start)
        end = start + len(name)
    return Place(snap.entry(place.path).real, Span(start, end))
