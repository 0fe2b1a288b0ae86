"""The steps of `render`, applied to the prompt that a running Pi has built."""

from collections.abc import Iterator, Sequence

from agents_lsp.hosts.model import Source
from agents_lsp.hosts.pi import sections
from agents_lsp.hosts.pi.bundle.applicable import bundle_for
from agents_lsp.hosts.pi.bundle.apply import apply_bundle, why_not_applied
from agents_lsp.hosts.pi.bundle.model import Bundle
from agents_lsp.hosts.pi.bundle.owner import owner_of
from agents_lsp.hosts.pi.expansion import expand, expansion_for
from agents_lsp.hosts.pi.runtime.built import Built
from agents_lsp.hosts.prompt import Part, refuse_if_too_large
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.snapshot import Snapshot

_FORCED = (
    "Another extension has forced the system prompt, so sections written after that are lost. "
    "Refs and the prompt folder are applied to its text."
)


def bundle_to_apply(snap: Snapshot, start: str) -> Bundle | None:
    """One with an owner is left to it."""
    bundle = bundle_for(snap, start)
    return bundle if bundle and not owner_of(snap, bundle) else None


def rewrite(snap: Snapshot, start: str, built: Built, active: Sequence[str]) -> list[Part]:
    """The overrides are in `built` already."""
    parts = built.parts()
    if bundle := bundle_to_apply(snap, start):
        before = built.sections()
        if (after := apply_bundle(snap, bundle, before, active, built.custom)) != before:
            parts = sections.assemble(after)
    parts = sections.with_references(parts, _references(snap, start, built), expansion_for(snap, start).tag)
    refuse_if_too_large(len(part.text.encode(errors="replace")) for part in parts)
    return parts


def warnings(snap: Snapshot, start: str, active: Sequence[str], *, is_forced: bool) -> Iterator[str]:
    bundle = bundle_to_apply(snap, start)
    if bundle is None and bundle_for(snap, start):
        return
    if is_forced:
        yield _FORCED
    if bundle and (why := why_not_applied(snap, bundle)):
        yield why
    elif bundle and bundle.catalog.file.exists:
        catalog = code(snap.label(bundle.catalog.file.path))
        for name in filter(bundle.catalog.lacks, active):
            yield f"The tool {code(name)} has no entry in {catalog}, so its wording is sent unreviewed."


def _references(snap: Snapshot, start: str, built: Built) -> list[Source]:
    """Without those that another extension has put in."""
    sources = [
        Source(kind, start, start, Content(text), start, unfollowed="it is no context file")
        for kind, text in (("system", built.custom), ("append", built.addendum))
    ]
    for spelled, text in built.context_files:
        path = paths.resolve(start, spelled)
        sources.append(Source("instructions", path, snap.entry(path).real, Content(text), paths.parent(path)))
    masked = built.masked()
    return [
        source
        for source in expand(snap, start, sources, expansion_for(snap, start).mode)
        if source.via
        and not any(f'\n<project_reference{s} path="{source.path}">\n' in masked for s in ("", "s"))
    ]
