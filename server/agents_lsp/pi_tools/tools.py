"""The tools of a start, each with its own wording and the wording that the model gets."""

from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.hosts.pi.builtins import tool_states
from agents_lsp.hosts.pi.resources.model import Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.resolve import loaded, resources
from agents_lsp.hosts.pi.wording import ToolWording, Wording, wording_of
from agents_lsp.model.prompt import Part
from agents_lsp.pi_tools.bundle.catalog import ToolEntry
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.source.model import Extension, Tool
from agents_lsp.workspace.snapshot import Snapshot


class PiTool(NamedTuple):
    name: str
    own: ToolWording
    effective: ToolWording
    is_active: bool
    registration: Tool | None = None
    """None for a built-in tool."""
    entry: ToolEntry | None = None


def tools_of(snap: Snapshot, start: str, bundle: Bundle | None) -> list[PiTool]:
    """The active ones first, in Pi's order."""
    wording = wording_of(snap)
    registered: dict[str, Tool] = {}
    for extension in extensions_for(snap, start, bundle):
        # Within one extension the last registration stands, and between two the first.
        registered |= {tool.name: tool for tool in extension.tools if tool.name not in registered}
    states = tool_states(
        snap, start, {name: tool.is_active is not False for name, tool in registered.items()}
    )
    return [
        with_overrides(_own(wording, name, registered.get(name)), is_active, registered.get(name), bundle)
        for name, is_active in states.items()
    ]


def entries_for(snap: Snapshot, start: str, bundle: Bundle | None) -> tuple[Resource, ...]:
    """All extensions that Pi loads, with the bundle's as if it were installed last."""
    return loaded(
        snap, [*resources(snap, start, ResourceType.EXTENSIONS), *(bundle.entries if bundle else ())]
    )


def extensions_for(snap: Snapshot, start: str, bundle: Bundle | None) -> Iterator[Extension]:
    for entry in entries_for(snap, start, bundle):
        if entry.presence is Presence.FOUND:
            from agents_lsp.pi_tools.source.extension import read_extension

            yield read_extension(snap, entry.path)
        elif entry.presence is Presence.UNSEEN:
            yield Extension(entry.path, is_read=False)


def with_overrides(
    own: ToolWording, is_active: bool, registration: Tool | None, bundle: Bundle | None
) -> PiTool:
    entry = bundle.catalog.entry_for(own.name) if bundle else None
    effective = own
    if bundle and entry and bundle.is_valid:
        path = bundle.catalog.file.path
        if entry.snippet:
            effective = effective._replace(snippet=snippet_part(entry.snippet.value, "override", path))
        if entry.guidelines is not None:
            effective = effective._replace(
                guidelines=tuple(Part(each.value, "override", path) for each in entry.guidelines)
            )
        if entry.description:
            effective = effective._replace(description=entry.description.value)
    return PiTool(own.name, own, effective, is_active, registration, entry)


def snippet_part(text: str, kind: str, path: str | None) -> Part | None:
    """Pi puts a snippet on one line, and takes a blank one for none."""
    return Part(line, kind, path) if (line := " ".join(text.split())) else None


def _own(wording: Wording, name: str, tool: Tool | None) -> ToolWording:
    if tool is None:
        return wording.tool(name)
    path = tool.place.path
    if tool.builtin:
        unknown = wording.tool(tool.builtin)
    else:
        unknown = ToolWording(
            name,
            _computed("description", name).text,
            _computed("snippet", name),
            (_computed("guidelines", name),),
        )
    return ToolWording(
        name,
        unknown.description if tool.description is None else tool.description,
        unknown.snippet if tool.snippet is None else snippet_part(tool.snippet, "tool", path),
        unknown.guidelines
        if tool.guidelines is None
        else tuple(Part(each, "tool", path) for each in tool.guidelines),
    )


def _computed(what: str, name: str) -> Part:
    return Part(
        f"[agents-lsp: the {what} of {name}, which only running the code can tell]",
        "placeholder",
        exact=False,
    )
