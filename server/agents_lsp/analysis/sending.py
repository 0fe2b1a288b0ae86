"""When each host sends one file, and the event with which a render shows it."""

from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.analysis.scopes import first_in_scope, made_up_file, scope_of
from agents_lsp.analysis.verdicts import InstructionFile, Start, hosts_by_use, why_left_out
from agents_lsp.hosts.base import Load
from agents_lsp.model.prompt import RenderOptions, listed_of
from agents_lsp.model.sources import InSubagent, OnInvoke, OnRead, Skip, Source
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot


class Sending(NamedTuple):
    load: Load
    source: Source | Skip
    options: RenderOptions = RenderOptions()
    listing_tokens: int | None = None
    """None if the model is not told of it."""
    awaits_no_file: bool = False
    """It waits for the read of a file in its scope, and the repository has none."""
    is_from_root: bool = False


def sendings(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Sending]:
    """From the file's own start, and from the root if a host that starts there gets the file later."""
    order = hosts_by_use(start, file)
    for load in sorted(start.loads, key=lambda load: order.index(load.host)):
        source = next((each.source for each in file.readings if each.host is load.host), None)
        if source is None:
            skip = why_left_out(start, file, load.host)
            yield from [Sending(load, skip)] if skip else []
            continue
        yield _sending(load, source)
        if start.folder != snap.root and (source.is_at_start or source.is_listed_at_start):
            top = load.host.load(snap, snap.root)
            later = (each for each in top.in_subfolder(start.folder).sources if each.real == source.real)
            is_sent = any(each.real == source.real for each in top.sources)
            if not is_sent and (nested := next(later, None)):
                yield _sending(top, nested)._replace(is_from_root=True)


def _sending(load: Load, source: Source) -> Sending:
    scope = scope_of(source)
    awaits_no_file = scope is not None and first_in_scope(load.snap.shared, load.host, scope) is None
    return Sending(load, source, event_for(load, source), _listing_tokens(load, source), awaits_no_file)


def event_for(load: Load, source: Source) -> RenderOptions:
    """What makes a render show the source. It is empty if nothing is needed, or nothing would do."""
    trigger, awaited = source.trigger, source.listed_on or source.trigger
    read = _example(load, awaited) if isinstance(awaited, OnRead) else None
    awaits_no_file = isinstance(awaited, OnRead) and read is None
    return RenderOptions(
        agent=trigger.name if isinstance(trigger, InSubagent) else None,
        read_files=(read,) if read else (),
        invoke=trigger.name if isinstance(trigger, OnInvoke) and not awaits_no_file else None,
    )


def _example(load: Load, trigger: OnRead) -> str | None:
    """A file whose read brings the source. It need not exist."""
    if trigger.globs:
        return first_in_scope(load.snap.shared, load.host, trigger) or made_up_file(load.host, trigger)
    return paths.child(trigger.folder, "any-file")


def _listing_tokens(load: Load, source: Source) -> int | None:
    if source.listing is None:
        return None
    # A host may shorten a long list, or leave it out.
    listed = load.host.first_request(load, None).listed if source.is_listed_at_start else [source]
    return next((listed_of(each).tokens for each in listed if each.path == source.path), None)
