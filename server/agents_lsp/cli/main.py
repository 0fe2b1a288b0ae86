"""The `agents-lsp` command: its arguments, and how it ends."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from agents_lsp import __version__
from agents_lsp.cli.terminal import ExitCode, complain
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.names import HOST_IDS


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # The same bytes on every system: a rendered prompt must keep its line ends.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    arguments = _parser().parse_args(argv)
    try:
        # Each command is imported only when it runs, so that `check` starts fast.
        code: int = import_module(f"agents_lsp.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except RefusalError as refusal:
        complain(str(refusal))
        return ExitCode.FAILURE
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    except BrokenPipeError:
        # Python would fail again while flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ExitCode.CLOSED_PIPE
    except Exception as error:
        if os.environ.get("AGENTS_LSP_DEBUG"):
            raise
        complain(f"{error}" if isinstance(error, OSError) else _internal_error(error))
        return ExitCode.FAILURE
    return code


def _internal_error(error: Exception) -> str:
    return (
        f"Internal error ({type(error).__name__}). Set AGENTS_LSP_DEBUG=1 to see where, and please report it."
    )


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < len(text.lstrip("0")) < 16:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of tokens, such as 200000")
    return int(text)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # An unknown word that starts with a dash is taken for an option, and REV then seems to be absent.
        hint = " (a git revision, such as HEAD; none starts with `-`)" if message.endswith(": REV") else ""
        super().error(message + hint)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="agents-lsp",
        description="Check the files that instruct coding agents, and see what the model really gets.",
        epilog="Exit codes: 0 no errors, 1 errors, 2 a wrong call, a bad config or a failure of agents-lsp.",
    )
    parser.add_argument("--version", action="version", version=f"agents-lsp {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    check = command("check", "report broken refs, unregistered tools and other faults")
    check.add_argument("paths", nargs="*", metavar="PATH", help="report only on these (default: this folder)")
    check.add_argument(
        "--host", action="append", default=[], choices=HOST_IDS, help="check for this agent; may be repeated"
    )
    check.add_argument(
        "--format", choices=("text", "json", "sarif", "github"), default="text", help="default: text"
    )
    baseline = check.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", metavar="FILE", help="report only the findings that FILE lacks")
    baseline.add_argument("--write-baseline", metavar="FILE", help="accept today's findings into FILE")
    check.add_argument("--strict", action="store_true", help="exit with 1 on warnings too")
    check.add_argument("--fix", action="store_true", help="make the safe fixes, and report what is left")
    check.add_argument("--diff", action="store_true", help="with --fix: print a patch and change nothing")
    check.add_argument("--watch", action="store_true", help="check again after each change")
    check.add_argument("--live", action="store_true", help="run Pi and each bundle's code for the real tools")
    check.add_argument("--record", action="store_true", help="with --live: write .agents-lsp.tools.json")

    render = command("render", "print the system prompt that an agent started in a folder sends")
    render.add_argument("folder", nargs="?", default=".", metavar="DIR", help="default: this folder")
    render.add_argument("--host", choices=HOST_IDS, help="default: the one the repository is set up for")
    render.add_argument("--agent", metavar="NAME", help="render this subagent of the Pi bundle")
    render.add_argument("--model", metavar="PROVIDER/ID", help="the model that the prompt names")
    render.add_argument("--context-window", type=_count, metavar="N", help="in tokens; default: the model's")
    render.add_argument("--format", choices=("text", "outline", "json"), default="text", help="default: text")
    render.add_argument("--repo-only", action="store_true", help="read no file outside the repository")
    render.add_argument("--live", action="store_true", help="run Pi with its extensions; nothing is sent")

    diff = command("diff", "show how the prompt differs between a git revision and the working tree")
    diff.add_argument("revision", metavar="REV", help="the revision: a commit, branch or tag")
    diff.add_argument("folder", nargs="?", default=".", metavar="DIR", help="default: this folder")
    diff.add_argument("--host", choices=HOST_IDS, help="default: the one the repository is set up for")
    diff.add_argument("--agent", metavar="NAME", help="compare this subagent of the Pi bundle")
    diff.add_argument("--model", metavar="PROVIDER/ID", help="the model that the prompt names")
    diff.add_argument("--context-window", type=_count, metavar="N", help="in tokens; default: the model's")
    diff.add_argument("--format", choices=("text", "markdown"), default="text", help="default: text")
    diff.add_argument("--exit-code", action="store_true", help="exit with 1 if there is a difference")

    rules = command("rules", "list the rules, or explain one")
    rules.add_argument("rule", nargs="?", metavar="RULE")
    rules.add_argument("--format", choices=("text", "markdown"), default="text", help="default: text")

    serve = command("serve", "run the language server")
    serve.add_argument(
        "--stdio", action="store_true", help="talk over standard input and output (the default)"
    )
    return parser
