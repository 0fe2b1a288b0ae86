"""`agents-lsp render`."""

import sys
from argparse import Namespace

from agents_lsp.analysis.render import host_for, render_prompt
from agents_lsp.cli.targets import render_options, snapshot_for, start_named
from agents_lsp.cli.terminal import ExitCode, note, write_json
from agents_lsp.live.installed import ask_installed
from agents_lsp.model.prompt import Message, Prompt
from agents_lsp.syntax.display import plural, printable_lines
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot


def run(arguments: Namespace) -> int:
    start = start_named(arguments.folder)
    snap = snapshot_for(
        start, Inputs.of_process(), Reach.REPOSITORY if arguments.repo_only else Reach.MACHINE
    )
    options = render_options(arguments, start)
    if arguments.live:
        from agents_lsp.live.render import render_live

        prompt = render_live(snap, start, arguments.host, options)
    else:
        host = host_for(snap, start, arguments.host)
        ask_installed(snap, host.id)
        prompt = render_prompt(snap, start, host.id, options)
    if arguments.format == "json":
        write_json(prompt.to_json(), sys.stdout)
        return ExitCode.CLEAN
    if arguments.format == "outline":
        from agents_lsp.cli.outline import write_outline

        write_outline(snap, prompt, sys.stdout)
    else:
        _write_text(snap, prompt)
    for message in (*prompt.inexact_reasons, *prompt.notes):
        note(message)
    return ExitCode.CLEAN


def _write_text(snap: Snapshot, prompt: Prompt) -> None:
    text = prompt.text + "".join(f"\n\n{_divider(each)}\n{each.text}" for each in prompt.messages)
    # A pipe gets the exact bytes. A terminal would act on the escape sequences among them.
    print(printable_lines(text) if sys.stdout.isatty() else text)
    for skip in prompt.skipped:
        note(f"Skipped {snap.label(skip.path)}: {skip.reason}.")


def _divider(message: Message) -> str:
    budget = "" if message.budget is None else f" of a budget of {message.budget:,}"
    return f"---- message: {message.kind}, about {plural(message.tokens, 'token')}{budget} ----"
