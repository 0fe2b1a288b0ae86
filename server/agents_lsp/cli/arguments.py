"""The commands, their options and their help."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from agents_lsp import __version__
from agents_lsp.workspace.names import HOST_IDS

_EXAMPLES = {
    "check": {
        "check": "everything in and below this folder",
        "check --fix --diff": "preview the safe fixes",
        "check --strict --format github": "annotate a pull request",
        "check --since origin/main": "with the instructions that this branch left behind",
        "check --baseline known.json": "fail only on new findings",
    },
    "render": {
        "render packages/api": "the prompt of a start in that folder",
        "render --host claude": "what Claude Code sends",
        "render --for src/app.ts": "with the rules that reading it brings in",
        "render --invoke ship --args v2": "with a skill or a command",
        "render --format outline": "where the tokens go",
    },
    "compare": {
        "compare": "which agent gets which file",
        "compare --for src/app.ts": "who is told what about that file",
        "compare --host claude --host codex": "these two, set up or not",
    },
    "diff": {
        "diff HEAD": "what your edits do to the prompt",
        "diff HEAD --all-hosts": "the same for every agent in use",
        "diff origin/main --format markdown": "a pull request comment",
    },
    "rules": {"rules missing-ref": "why it matters, and how to mend it"},
    "serve": {"serve --stdio": "as an editor starts it"},
    "pi-runtime": {"pi-runtime --protocol 1": "as the Pi package starts it"},
}
_HELP_WIDTH = 78
_EXIT_CODES = "exit codes: 0 no errors, 1 errors, 2 a wrong call, a bad config or our own failure"


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    words = sys.argv[1:] if argv is None else argv
    parser = _parser(words[0] if words else "")
    arguments, rest = parser.parse_known_args(words)
    # Older Pythons take DIR for absent if an option follows REV.
    if arguments.command == "diff" and arguments.folder == "." and len(rest) == 1 and rest[0][:1] != "-":
        arguments.folder = rest.pop()
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments


def _examples(examples: dict[str, str]) -> str:
    width = max(map(len, examples))
    lines = (f"  agents-lsp {words:{width}}  # {purpose}" for words, purpose in examples.items())
    return "\n".join(["examples:", *lines])


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < len(text.lstrip("0")) < 16:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of tokens, such as 200000")
    return int(text)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # To find the terminal's width, argparse would import shutil and three compression libraries.
        formatter = partial(argparse.RawDescriptionHelpFormatter, width=_HELP_WIDTH)
        # An abbreviation in a script would break as soon as a new option shared it.
        super().__init__(**options, allow_abbrev=False, formatter_class=formatter)

    def error(self, message: str) -> NoReturn:
        # An unknown word that starts with a dash is taken for an option, and REV then seems to be absent.
        hint = " (a git revision, such as HEAD; none starts with `-`)" if message.endswith(": REV") else ""
        super().error(message + hint)


def _parser(first_word: str) -> argparse.ArgumentParser:
    firsts = dict(next(iter(each.items())) for each in _EXAMPLES.values())
    parser = _Parser(
        prog="agents-lsp",
        description="Check the files that instruct coding agents, and see what the model really gets.",
        epilog=f"{_examples(firsts)}\n\n{_EXIT_CODES}",
    )
    parser.add_argument("--version", action="version", version=f"agents-lsp {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    # Building the others would cost `check` time.
    for name in [first_word] if first_word in _COMMANDS else _COMMANDS:
        summary, add_options = _COMMANDS[name]
        description, examples = f"{summary[0].upper()}{summary[1:]}.", _examples(_EXAMPLES[name])
        add_options(commands.add_parser(name, help=summary, description=description, epilog=examples))
    return parser


def _add_check_options(check: argparse.ArgumentParser) -> None:
    check.add_argument("paths", nargs="*", metavar="PATH", help="report only on these (default: this folder)")
    check.add_argument(
        "--host", action="append", default=[], choices=HOST_IDS, help="check for this agent; may be repeated"
    )
    check.add_argument(
        "--format", choices=("text", "json", "sarif", "github"), default="text", help="default: text"
    )
    baseline = check.add_mutually_exclusive_group()
    baseline.add_argument(
        "--baseline", metavar="FILE", help="report only what FILE lacks; default: the config's"
    )
    baseline.add_argument("--write-baseline", metavar="FILE", help="accept today's findings into FILE")
    check.add_argument(
        "--since", metavar="REV", help="warn of paths and scripts removed since REV, yet named"
    )
    check.add_argument(
        "--allow-no-commit",
        action="store_true",
        help="before the first commit, leave out --since and --history",
    )
    check.add_argument("--history", action="store_true", help="report those that any commit removed, as info")
    check.add_argument("--strict", action="store_true", help="exit with 1 on warnings too")
    check.add_argument("--fix", action="store_true", help="make the safe fixes, and report what is left")
    check.add_argument("--diff", action="store_true", help="with --fix: print a patch and change nothing")
    check.add_argument("--watch", action="store_true", help="check again after each change")
    check.add_argument(
        "--live",
        action="store_true",
        help="run the installed agents, to find drift and a Pi bundle's real tools",
    )
    check.add_argument("--record", action="store_true", help="with --live: write .agents-lsp.tools.json")


def _add_render_options(render: argparse.ArgumentParser) -> None:
    _add_prompt_options(render)
    render.add_argument("--invoke", metavar="NAME", help="add what this skill or command sends")
    render.add_argument("--args", metavar="TEXT", help="with --invoke: the arguments, as they are typed")
    render.add_argument("--format", choices=("text", "outline", "json"), default="text", help="default: text")
    render.add_argument("--repo-only", action="store_true", help="read no file outside the repository")
    render.add_argument(
        "--live",
        action="store_true",
        help="run the installed agent and show its whole request; nothing is sent",
    )


def _add_compare_options(compare: argparse.ArgumentParser) -> None:
    _add_start_options(compare)
    compare.add_argument(
        "--host", action="append", default=[], choices=HOST_IDS, help="may be repeated; default: those in use"
    )
    compare.add_argument(
        "--format", choices=("text", "markdown", "json"), default="text", help="default: text"
    )
    compare.add_argument("--repo-only", action="store_true", help="read no file outside the repository")
    compare.set_defaults(agent=None, model=None, context_window=None)


def _add_diff_options(diff: argparse.ArgumentParser) -> None:
    diff.add_argument("revision", metavar="REV", help="the revision: a commit, branch or tag")
    _add_prompt_options(diff)
    diff.add_argument("--all-hosts", action="store_true", help="cover every agent in use at either revision")
    diff.add_argument("--format", choices=("text", "markdown"), default="text", help="default: text")
    diff.add_argument("--exit-code", action="store_true", help="exit with 1 if there is a difference")


def _add_rules_options(rules: argparse.ArgumentParser) -> None:
    rules.add_argument("rule", nargs="?", metavar="RULE")
    rules.add_argument("--format", choices=("text", "markdown"), default="text", help="default: text")


def _add_serve_options(serve: argparse.ArgumentParser) -> None:
    serve.add_argument(
        "--stdio", action="store_true", help="talk over standard input and output (the default)"
    )


def _add_runtime_options(runtime: argparse.ArgumentParser) -> None:
    runtime.add_argument(
        "--protocol", type=int, required=True, metavar="N", help="the package's version of it"
    )
    runtime.set_defaults(command="pi_runtime")


def _add_start_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("folder", nargs="?", default=".", metavar="DIR", help="default: this folder")
    command.add_argument(
        "--for",
        action="append",
        default=[],
        dest="read_files",
        metavar="FILE",
        help="add what the agent is told once it has read FILE; may be repeated",
    )


def _add_prompt_options(command: argparse.ArgumentParser) -> None:
    _add_start_options(command)
    command.add_argument("--host", choices=HOST_IDS, help="default: the one the repository is set up for")
    command.add_argument("--agent", metavar="NAME", help="show the prompt of this subagent")
    command.add_argument("--model", metavar="PROVIDER/ID", help="the model that the prompt names")
    command.add_argument("--context-window", type=_count, metavar="N", help="in tokens; default: the model's")


_COMMANDS = {
    "check": ("report broken refs, unregistered tools and other faults", _add_check_options),
    "render": ("print the system prompt that an agent started in a folder sends", _add_render_options),
    "compare": ("show which agent gets which file, when, and at what cost", _add_compare_options),
    "diff": ("show how the prompt differs between a git revision and the working tree", _add_diff_options),
    "rules": ("list the rules, or explain one", _add_rules_options),
    "serve": ("run the language server", _add_serve_options),
    "pi-runtime": ("answer the Pi package; for its use only", _add_runtime_options),
}
