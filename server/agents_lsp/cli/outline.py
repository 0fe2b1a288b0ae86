"""A prompt as a tree, with the tokens of each part."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TextIO

from agents_lsp.cli.terminal import Painter, inert
from agents_lsp.hosts.registry import HOSTS
from agents_lsp.model.prompt import Part, Prompt
from agents_lsp.syntax.display import plural, terminal_width
from agents_lsp.syntax.lines import utf16_length
from agents_lsp.syntax.tokens import UNITS_PER_TOKEN, estimate_tokens
from agents_lsp.workspace.snapshot import Snapshot

_BAR_CELLS = 20
_WIDEST_COLUMN = 64
_OPENING_TAG = re.compile(r"\s*<([a-z][a-z0-9_-]*)>\s*")


@dataclass
class _Node:
    label: str
    own_units: int = 0
    children: list["_Node"] = field(default_factory=list)

    @property
    def units(self) -> int:
        return self.own_units + sum(child.units for child in self.children)


def write_outline(snap: Snapshot, prompt: Prompt, stream: TextIO) -> None:
    paint, budget = Painter(stream), prompt.budget
    blocks = [(f"{HOSTS[prompt.host].title}'s prompt", prompt.parts, budget.limit)]
    blocks += [(f"Message {each.kind}", each.parts, each.budget) for each in prompt.messages]
    for index, (title, parts, limit) in enumerate(blocks):
        tokens = estimate_tokens("".join(part.text for part in parts))
        heading = f"{title}: about {plural(tokens, 'token')}"
        if limit is not None:
            heading += f" of a budget of {limit:,}" + (f" ({budget.origin})" if index == 0 else "")
        is_over = limit is not None and tokens > limit
        print("\n" * bool(index) + paint("error" if is_over else "bold", inert(heading)), file=stream)
        _write_tree(_tree(snap, parts), paint, stream)
    skipped = [f"{snap.label(skip.path)}: {skip.reason}" for skip in prompt.skipped]
    if skipped:
        print(
            "\n" + paint("bold", "Skipped"),
            *(f"  {inert(each)}" for each in skipped),
            sep="\n",
            file=stream,
        )


def _tree(snap: Snapshot, parts: Sequence[Part]) -> _Node:
    """Sections, in them files, and below each file those that its refs bring in."""
    root, closing_tag = _Node(""), None
    section, files = root, dict[tuple[str | None, str | None], _Node]()
    latest: dict[str | None, _Node] = {}
    for part in parts:
        if part.kind is None and section is root and (tag := _OPENING_TAG.fullmatch(part.text)):
            section, closing_tag, files, latest = _Node(f"<{tag[1]}>"), f"</{tag[1]}>", {}, {}
            root.children.append(section)
        node = section
        if part.path or (part.kind and section is root):
            if (key := (part.path, part.parent)) not in files:
                files[key] = _Node(snap.label(part.path) if part.path else "the agent's own text")
                (latest.get(part.parent, section) if part.parent else section).children.append(files[key])
            node = latest[part.path] = files[key]
        node.own_units += utf16_length(part.text)
        if part.kind is None and part.text.strip() == closing_tag:
            section, closing_tag, files, latest = root, None, {}, {}
    if root.own_units > sum(child.units for child in root.children) // 50:
        root.children.append(_Node("other text", root.own_units))
        root.own_units = 0
    return root


def _rows(node: _Node, indent: str = "") -> Iterator[tuple[str, int]]:
    for child in node.children:
        is_last = child is node.children[-1]
        yield f"{indent}{'└─' if is_last else '├─'} {inert(child.label)}", child.units
        yield from _rows(child, indent + ("   " if is_last else "│  "))


def _write_tree(root: _Node, paint: Painter, stream: TextIO) -> None:
    rows, total = list(_rows(root)), max(1, root.units)
    column = min(_WIDEST_COLUMN, max((terminal_width(label) for label, _ in rows), default=0))
    for label, units in rows:
        tokens, cells = f"~{-(-units // UNITS_PER_TOKEN):,}", round(_BAR_CELLS * units / total)
        bar = paint("help", "█" * cells) + paint("dim", "░" * (_BAR_CELLS - cells))
        padding = " " * (column - terminal_width(label))
        print(f"{label}{padding} {tokens:>9} {units / total:>6.1%} {bar}", file=stream)
