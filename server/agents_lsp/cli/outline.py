"""`render --format outline`: the tree of a prompt, with the tokens of each part."""

from collections.abc import Iterator
from typing import TextIO

from agents_lsp.analysis.outline import OutlineNode, outline
from agents_lsp.cli.terminal import Painter, inert
from agents_lsp.hosts.registry import HOSTS
from agents_lsp.model.prompt import Prompt
from agents_lsp.syntax.display import plural, terminal_width
from agents_lsp.workspace.snapshot import Snapshot

_BAR_CELLS = 20
_WIDEST_COLUMN = 64


def write_outline(snap: Snapshot, prompt: Prompt, stream: TextIO) -> None:
    paint, budget = Painter(stream), prompt.budget
    blocks = [(f"{HOSTS[prompt.host].title}'s prompt", prompt.parts, budget.limit)]
    blocks += [(f"Message {each.kind}", each.parts, each.budget) for each in prompt.messages]
    for index, (title, parts, limit) in enumerate(blocks):
        root = outline(snap, parts)
        tokens = root.tokens
        heading = f"{title}: about {plural(tokens, 'token')}"
        if limit is not None:
            heading += f" of a budget of {limit:,}" + (f" ({budget.origin})" if index == 0 else "")
        is_over = limit is not None and tokens > limit
        print("\n" * bool(index) + paint("error" if is_over else "bold", inert(heading)), file=stream)
        _write_tree(root, paint, stream)
    skipped = [f"{snap.label(skip.path)}: {skip.reason}" for skip in prompt.skipped]
    if skipped:
        print(
            "\n" + paint("bold", "Skipped"),
            *(f"  {inert(each)}" for each in skipped),
            sep="\n",
            file=stream,
        )


def _rows(node: OutlineNode, indent: str = "") -> Iterator[tuple[str, OutlineNode]]:
    for child in node.children:
        is_last = child is node.children[-1]
        yield f"{indent}{'└─' if is_last else '├─'} {inert(child.label)}", child
        yield from _rows(child, indent + ("   " if is_last else "│  "))


def _write_tree(root: OutlineNode, paint: Painter, stream: TextIO) -> None:
    rows, total = list(_rows(root)), max(1, root.units)
    column = min(_WIDEST_COLUMN, max((terminal_width(label) for label, _ in rows), default=0))
    for label, node in rows:
        tokens, cells = f"~{node.tokens:,}", round(_BAR_CELLS * node.units / total)
        bar = paint("help", "█" * cells) + paint("dim", "░" * (_BAR_CELLS - cells))
        padding = " " * (column - terminal_width(label))
        print(f"{label}{padding} {tokens:>9} {node.units / total:>6.1%} {bar}", file=stream)
