"""A prompt as a tree of sections and files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agents_lsp.model.prompt import Part
from agents_lsp.syntax.lines import utf16_length
from agents_lsp.syntax.tokens import tokens_in_units
from agents_lsp.workspace.snapshot import Snapshot

_OPENING_TAG = re.compile(r"\s*<([a-z][a-z0-9_-]*)>\s*")


@dataclass
class OutlineNode:
    """A section or a file. Sizes are added in UTF-16 units, so that rounding does not add up."""

    label: str
    own_units: int = 0
    children: list["OutlineNode"] = field(default_factory=list)

    @property
    def units(self) -> int:
        return self.own_units + sum(child.units for child in self.children)

    @property
    def tokens(self) -> int:
        return tokens_in_units(self.units)


def outline(snap: Snapshot, parts: Sequence[Part]) -> OutlineNode:
    """Sections, in them files, and below each file those that its refs bring in."""
    root, closing_tag = OutlineNode(""), None
    section, files = root, dict[tuple[str | None, str | None], OutlineNode]()
    latest: dict[str | None, OutlineNode] = {}
    for part in parts:
        if part.kind is None and section is root and (tag := _OPENING_TAG.fullmatch(part.text)):
            section, closing_tag, files, latest = OutlineNode(f"<{tag[1]}>"), f"</{tag[1]}>", {}, {}
            root.children.append(section)
        node = section
        if part.path or (part.kind and section is root):
            if (key := (part.path, part.parent)) not in files:
                files[key] = OutlineNode(snap.label(part.path) if part.path else "the agent's own text")
                (latest.get(part.parent, section) if part.parent else section).children.append(files[key])
            node = latest[part.path] = files[key]
        node.own_units += utf16_length(part.text)
        if part.kind is None and part.text.strip() == closing_tag:
            section, closing_tag, files, latest = root, None, {}, {}
    if root.own_units > sum(child.units for child in root.children) // 50:
        root.children.append(OutlineNode("other text", root.own_units))
        root.own_units = 0
    return root
