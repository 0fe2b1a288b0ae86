"""Which script, target or recipe a command runs."""

from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.shell import Command, Word

PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
RUNNERS = (*PACKAGE_MANAGERS, "make", "just")

_NAME = regex(r"\w[\w:./+-]*")
_RUN = ("run", "run-script")
_NPM_SHORTHANDS = ("test", "start", "stop", "restart")
_COMMON = "add audit create exec help info init install link outdated pack patch publish remove unlink why"
# These run the tool's own command, even where a script has the name.
_BUILT_IN = {
    "pnpm": f"{_COMMON} bin config dedupe deploy dlx doctor env fetch i import licenses list ls prune "
    "rebuild rm root server setup store uninstall up update upgrade version",
    "yarn": f"{_COMMON} bin cache check config constraints dedupe dlx global import licenses list node npm "
    "plugin rebuild set up upgrade version",
    "bun": f"{_COMMON} a build i pm repl rm test update upgrade x",
}
_FOLDER_OPTIONS = ("-C", "--prefix", "--dir", "--cwd", "--directory")
_PACKAGE_OPTIONS = ("--filter", "-F", "--workspace")
_EVERY_PACKAGE = ("-r", "--recursive", "--workspaces", "-ws", "--ws")
# With these a missing script is no fault, or the command reads a file that we do not.
_UNCHECKED = ("--if-present", "-f", "--file", "--makefile", "--justfile", "-g", "--global-justfile", "--list")
_WITH_VALUE = ("--loglevel", "--reporter", "--env-file", "--workspace-concurrency", "-I", "-o", "-W", "-d")


class ScriptCall(NamedTuple):
    span: Span
    name: str
    runner: str
    folder: str = ""
    """From `cd` or an option such as `-C`, as it is written."""
    packages: tuple[str, ...] = ()
    """The workspace filters. `*` stands for all packages."""
    may_be_program: bool = False
    """If there is no such script, the runner tries a dependency's program."""
    has_run: bool = False
    """Whether the word `run` stands before the name."""

    def spelling_of(self, name: str) -> str:
        """What to write in place of this name to run another script. Empty if that would need quotes."""
        if not _NAME.fullmatch(name):
            return ""
        return name if self.has_run or _runs_by_name(self.runner, name) else f"run {name}"


def script_calls(command: Command) -> Iterator[ScriptCall]:
    runner, folder = command.words[0].text, command.folder
    if runner not in RUNNERS:
        return
    packages: list[str] = []
    operands: list[Word] = []
    words = iter(command.words[1:])
    for word in words:
        option, _, value = word.text.partition("=")
        if option == "--":
            break
        if option in _UNCHECKED:
            return
        if option in _FOLDER_OPTIONS:
            named = value or next(words, word).text
            folder = f"{folder}/{named}" if folder and named[:1] not in "/~$" else named
        elif option in _PACKAGE_OPTIONS or (runner, option) in (("npm", "-w"), ("yarn", "workspace")):
            packages.append(value or next(words, word).text)
        elif runner in PACKAGE_MANAGERS and option in (*_EVERY_PACKAGE, "workspaces", "foreach"):
            packages += [] if packages else ["*"]
        elif option in _WITH_VALUE and not value:
            next(words, None)
        elif not option.startswith("-") and not value:
            operands.append(word)
            # What follows the name is the script's own, but npm and make read on.
            if runner not in ("npm", "make") and word.text not in _RUN:
                break
    filters = tuple(each for each in packages if each != "*") or tuple(packages)
    may_be_program = runner in ("yarn", "bun") or (runner == "pnpm" and len(operands) == 1)
    for word in _names(runner, operands):
        if _NAME.fullmatch(word.text):
            yield ScriptCall(
                word.span, word.text, runner, folder, filters, may_be_program, operands[0].text in _RUN
            )


def _names(runner: str, operands: list[Word]) -> list[Word]:
    if runner == "make" or not operands:
        return operands
    first = operands[0].text
    if first in _RUN and runner != "just":
        return operands[1:2]
    return operands[:1] if _runs_by_name(runner, first) else []


def _runs_by_name(runner: str, name: str) -> bool:
    return name in _NPM_SHORTHANDS if runner == "npm" else name not in _BUILT_IN.get(runner, "").split()
