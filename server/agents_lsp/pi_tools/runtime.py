"""Applies refs and a prompt folder to the prompt that a running Pi has built, for our Pi package."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from agents_lsp.hosts.base import NO_EXPANSION
from agents_lsp.hosts.pi import sections
from agents_lsp.hosts.pi.expansion import CONTEXT_END, expand
from agents_lsp.hosts.pi.sections import LOOSE, PREAMBLE, Section
from agents_lsp.hosts.pi.wording import ToolWording
from agents_lsp.model.prompt import Part, refuse_if_too_large
from agents_lsp.model.sources import Source, SourceKind
from agents_lsp.pi_tools.bundle.apply import apply_bundle, why_not_applied
from agents_lsp.pi_tools.bundle.model import Bundle, bundle_for, expansion_of, owner_of
from agents_lsp.pi_tools.tools import PiTool
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.snapshot import Snapshot

_SECTION = re.compile(r"^<([a-z][a-z0-9_-]*)>\n(.*?)\n</\1>$", re.M | re.S)
_FORCED = (
    "Another extension has forced the system prompt, so sections written after that are lost. "
    "Refs and the prompt folder are applied to its text."
)


class BuiltPrompt(NamedTuple):
    text: str
    custom: str
    addendum: str
    context_files: Sequence[tuple[str, str]]
    """Each with its path and its text."""
    written: Mapping[str, str]
    """The sections that extensions wrote."""

    def masked(self) -> str:
        """The text at the same length, with users' words blanked: a tag among them is no boundary."""
        text = self.text
        if text.startswith(self.custom):
            text = "." * len(self.custom) + text[len(self.custom) :]
        quoted = [(f'{path}">\n', content, "\n</") for path, content in self.context_files]
        for name, content in (("addendum", self.addendum), *self.written.items()):
            quoted.append((f"<{name}>\n", content, f"\n</{name}>"))
        # Long ones first, as one may quote another.
        for before, content, after in sorted(quoted, key=lambda each: -len(each[1])):
            text = text.replace(before + content + after, before + "." * len(content) + after)
        return text

    def parts(self) -> list[Part]:
        """The text as it is, cut where refs belong."""
        end = self.masked().rfind(CONTEXT_END)
        if end < 0:
            return [Part(self.text)]
        return [Part(self.text[:end]), Part(CONTEXT_END), Part(self.text[end + len(CONTEXT_END) :])]

    def sections(self) -> list[Section]:
        """Text outside all tags, which an old Pi or a forced prompt has, keeps its place."""
        found = list(_SECTION.finditer(self.masked()))
        position = len(self.text[: found[0].start()].removesuffix("\n\n")) if found else self._first_break()
        sections = {PREAMBLE: self.text[:position]}
        for match in found:
            if match[1] not in sections:
                sections |= self._loose(position, match.start())
                sections[match[1]], position = self.text[slice(*match.span(2))], match.end()
        sections |= self._loose(position, len(self.text))
        return [Section(name, [Part(text)]) for name, text in sections.items()]

    def _first_break(self) -> int:
        return len(self.masked().partition("\n\n")[0])

    def _loose(self, start: int, end: int) -> Iterator[tuple[str, str]]:
        if text := self.text[start:end].strip("\n"):
            yield f"{LOOSE}{start}", text


def bundle_to_apply(snap: Snapshot, start: str) -> Bundle | None:
    """One with an owner is left to it."""
    bundle = bundle_for(snap, start)
    return bundle if bundle and not owner_of(snap, bundle) else None


def rewrite(snap: Snapshot, start: str, built: BuiltPrompt, active: Sequence[str]) -> list[Part]:
    """The overrides are in `built` already."""
    parts = built.parts()
    if bundle := bundle_to_apply(snap, start):
        before = built.sections()
        if (after := apply_bundle(snap, bundle, before, active, built.custom)) != before:
            parts = sections.assemble(after)
    parts = sections.with_references(parts, _references(snap, start, built), expansion_of(snap, start).tag)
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


def _references(snap: Snapshot, start: str, built: BuiltPrompt) -> list[Source]:
    """Without those that another extension has put in."""
    sources = [
        Source(kind, start, start, Content(text), start, unfollowed=NO_EXPANSION)
        for kind, text in ((SourceKind.SYSTEM, built.custom), (SourceKind.APPEND, built.addendum))
    ]
    for spelled, text in built.context_files:
        path = paths.resolve(start, spelled)
        sources.append(
            Source(SourceKind.INSTRUCTIONS, path, snap.entry(path).real, Content(text), paths.parent(path))
        )
    masked = built.masked()
    return [
        source
        for source in expand(snap, start, sources, expansion_of(snap, start).mode)
        if source.via
        and not any(f'\n<project_reference{s} path="{source.path}">\n' in masked for s in ("", "s"))
    ]


def with_spliced_overrides(
    built: BuiltPrompt, tools: Sequence[PiTool], guidelines: Sequence[str]
) -> BuiltPrompt:
    """`guidelines` are those that Pi lists without saying whose they are."""
    own, wanted = [tool.own for tool in tools], [tool.effective for tool in tools]
    built = _with_lines(built, _snippets(own), _snippets(wanted))
    own_rules = _rules(own)
    others = [line for each in guidelines if (line := f"- {each.strip()}") not in own_rules]
    return _with_lines(built, own_rules + others, _rules(wanted) + others)


def _snippets(tools: Sequence[ToolWording]) -> list[str]:
    return [f"- {tool.name}: {tool.snippet.text}" for tool in tools if tool.snippet]


def _rules(tools: Sequence[ToolWording]) -> list[str]:
    return [f"- {text}" for tool in tools for each in tool.guidelines if (text := each.text.strip())]


def _with_lines(built: BuiltPrompt, old: list[str], new: list[str]) -> BuiltPrompt:
    """The new lines stand where the first of the old ones stood. Text with none of them is left alone."""
    if old == new:
        return built
    masked, text = built.masked() + "\n", built.text
    # Pi may have put some of the new ones in already.
    found = ((masked.find(f"\n{line}\n"), len(line) + 1) for line in {*old, *new})
    spans = sorted((span for span in found if span[0] >= 0), reverse=True)
    for start, length in spans:
        lines = dict.fromkeys(new) if start == spans[-1][0] else ()
        text = text[:start] + "".join(f"\n{line}" for line in lines) + text[start + length :]
    return built._replace(text=text)
