"""`agents-lsp render`."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from typing import TextIO

from agents_lsp.analysis.cost import OutlineNode, outline
from agents_lsp.analysis.render import host_for, host_with_name, render_prompt
from agents_lsp.cli.targets import render_options, snapshot_for, start_named, start_notes
from agents_lsp.cli.terminal import ExitCode, Painter, inert, note, noted_if_slow, write_json
from agents_lsp.hosts.registry import HOSTS, leading_host
from agents_lsp.model.prompt import Listed, Message, Part, Prompt
from agents_lsp.syntax.display import listed, plural, printable_lines, terminal_width
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot

_BAR_CELLS = 20
_WIDEST_COLUMN = 64


def run(arguments: Namespace) -> int:
    start = start_named(arguments.folder)
    snap = snapshot_for(
        start, Inputs.of_process(), Reach.REPOSITORY if arguments.repo_only else Reach.MACHINE
    )
    if arguments.args is not None and arguments.invoke is None:
        raise RefusalError("`--args` needs `--invoke`, which names the skill or command that takes them.")
    options = render_options(arguments, start)._replace(
        invoke=arguments.invoke, arguments=arguments.args or ""
    )
    if arguments.live:
        from agents_lsp.live.render import live_host, render_live

        host = live_host(snap, start, arguments.host)
        if arguments.host is None and host is not (used := leading_host(snap, start)):
            note(
                f"With no host named, `--live` runs {host.title}. For {used.title}, pass `--host {used.id}`."
            )
        with noted_if_slow(f"Waiting for {host.title} to build its request."):
            prompt = render_live(snap, start, host, options)
    else:
        from agents_lsp.live.pi.installed import ask_installed

        host = host_for(snap, start, arguments.host)
        ask_installed(snap, host.id)
        try:
            prompt = render_prompt(snap, start, host.id, options)
        except RefusalError as refusal:
            if arguments.host is None and (other := host_with_name(snap, start, host, options)):
                raise RefusalError(f"{refusal} {other.title} has it: pass `--host {other.id}`.") from None
            raise
    prompt = prompt._replace(notes=(*start_notes(arguments.folder, start), *prompt.notes))
    if arguments.format == "json":
        write_json(prompt.to_json(), sys.stdout)
        return ExitCode.CLEAN
    if arguments.format == "outline":
        write_outline(snap, prompt, sys.stdout)
    else:
        _write_text(snap, prompt)
    for message in (*prompt.inexact_reasons, *prompt.notes):
        note(message)
    return ExitCode.CLEAN


def _write_text(snap: Snapshot, prompt: Prompt) -> None:
    text = prompt.text + "".join(f"\n\n{_divider(each)}\n{each.text}" for each in prompt.messages)
    if entries := [each for each in prompt.listed if not each.is_in_text]:
        divider = f"---- listed: {_kinds(entries)}, about {plural(prompt.listed_tokens, 'token')} ----"
        text = "\n".join([*([text, ""] if text else []), divider, *(each.text for each in entries)])
    # A pipe gets the exact bytes. A terminal would act on the escape sequences among them.
    print(printable_lines(text) if sys.stdout.isatty() else text)
    for skip in prompt.skipped:
        note(f"Skipped {snap.label(skip.path)}: {skip.reason}.")


def _kinds(entries: list[Listed]) -> str:
    return listed([plural(count, kind) for kind, count in Counter(each.kind for each in entries).items()])


def _divider(message: Message) -> str:
    budget = "" if message.budget is None else f" of a budget of {message.budget:,}"
    return f"---- message: {message.kind}, about {plural(message.tokens, 'token')}{budget} ----"


def write_outline(snap: Snapshot, prompt: Prompt, stream: TextIO) -> None:
    paint, budget = Painter(stream), prompt.budget
    blocks = [(f"{HOSTS[prompt.host].title}'s prompt", prompt.parts, budget.limit)]
    blocks += [(f"Message {each.kind}", each.parts, each.budget) for each in prompt.messages]
    if entries := [each for each in prompt.listed if not each.is_in_text]:
        blocks.append(
            (
                f"Listed, {_kinds(entries)}",
                tuple(Part(each.text, each.kind, each.path) for each in entries),
                None,
            )
        )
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
        closer = f" closer to {count:,} (CJK)" if (count := node.cjk_tokens) else ""
        print(f"{label}{padding} {tokens:>9} {node.units / total:>6.1%} {bar}{closer}", file=stream)
