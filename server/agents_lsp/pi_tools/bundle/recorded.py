"""Filling in, from the record, the tools that reading a bundle's source cannot show."""

from collections.abc import Sequence

from agents_lsp.hosts.pi.resources.model import Resource
from agents_lsp.pi_tools.bundle.dependencies import Dependency, dependencies_of, imports_of
from agents_lsp.pi_tools.bundle.record import Record
from agents_lsp.pi_tools.bundle.versions import why_outdated
from agents_lsp.pi_tools.source.model import Extension, Tool, Unresolved
from agents_lsp.workspace.snapshot import Snapshot


def with_recorded_tools(
    snap: Snapshot, record: Record, read: Sequence[tuple[Resource, Extension]]
) -> list[Extension]:
    """A package's tools go to the first extension that lists or wraps it, or else that imports it."""
    wrapped = [dependencies_of(snap, entry, extension) for entry, extension in read]
    named = {each.name for group in wrapped for each in group}
    for group, (_, extension) in zip(wrapped, read, strict=True):
        for each in imports_of(snap, extension):
            if each.name in record.packages and each.name not in named:
                named.add(each.name)
                group.append(each)
    given: set[str] = set()
    return [_filled(snap, record, pair[1], group, given) for pair, group in zip(read, wrapped, strict=True)]


def _filled(
    snap: Snapshot, record: Record, extension: Extension, dependencies: list[Dependency], given: set[str]
) -> Extension:
    tools = list(extension.tools)
    unresolved = {each.place: each for each in extension.unresolved}
    for each in dependencies:
        if (package := record.packages.get(each.name)) is None:
            continue
        if reason := why_outdated(snap, each, package):
            unresolved[each.place] = Unresolved(each.place, each.name, reason)
            continue
        unresolved.pop(each.place, None)
        if each.name not in given:
            given.add(each.name)
            tools += [Tool(name, each.place, each.place, package=each.name) for name in package.tools]
    # A wrapper may spell a name that it passes on.
    spelled = {tool.name for tool in extension.tools}
    tools = [tool for tool in tools if tool.package is None or tool.name not in spelled]
    return extension._replace(tools=tuple(tools), unresolved=tuple(unresolved.values()), is_observed=True)
