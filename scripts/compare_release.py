"""Run two installs of agents-lsp on the same projects, and report where they differ. Exits with 1 if they do.

The projects are the given folders, the examples and the conformance layouts. Exit codes, stdout and stderr
are compared. A JSON key that only the new install prints is not a difference. Needs `fork`.
"""

import argparse
import difflib
import gc
import json
import os
import pkgutil
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

CHECKOUT = Path(__file__).resolve().parent.parent
HOST_FLAGS = ("", " --host pi", " --host claude", " --host codex", " --host gemini")
CALLS = (
    *(f"check --format {name}" for name in ("text", "json", "sarif", "github")),
    *(f"render --format {name}{host}" for name in ("json", "text", "outline") for host in HOST_FLAGS),
)
DIFF_CALLS = ("diff HEAD --format markdown", *(f"diff HEAD --format text{host}" for host in HOST_FLAGS))
EDITED_NAMES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
LINES_SHOWN = 6


class Project(NamedTuple):
    name: str
    root: Path
    start: Path
    home: Path


class Result(NamedTuple):
    code: int
    stdout: str
    stderr: str


class Difference(NamedTuple):
    where: str
    """A stream, or a path into its JSON."""
    lines: list[str]


class Install:
    """A worker process that has imported one install, and forks for each call."""

    def __init__(self, command: str) -> None:
        words = shlex.split(command)
        variables = dict(word.split("=", 1) for word in takewhile(lambda word: "=" in word, words))
        script = shutil.which(words[-1]) or sys.exit(f"{words[-1]} is not a program.")
        python = Path(script).with_name("python")
        self._worker = subprocess.Popen(
            [python if python.exists() else sys.executable, __file__, "--worker", os.path.abspath(script)],
            env={"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def start(self, project: Project, calls: tuple[str, ...]) -> None:
        request = json.dumps([str(project.start), str(project.home), calls])
        print(request, file=self._worker.stdin, flush=True)

    def results(self) -> list[Result]:
        assert self._worker.stdout
        answer = self._worker.stdout.readline() or sys.exit("An install could not be started.")
        return [Result(*fields) for fields in json.loads(answer)]


def main() -> int:
    options = parse_options()
    old, new = Install(options.old), Install(options.new)
    groups: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    runs = differing = 0
    for project, all_calls in projects(options):
        calls = tuple(call for call in all_calls if re.search(options.calls, call))
        old.start(project, calls)
        new.start(project, calls)
        for call, before, after in zip(calls, old.results(), new.results(), strict=True):
            found = dict(differences(before, after))
            runs += 1
            differing += bool(found)
            for where, lines in found.items():
                groups[f"{call}: {where}"].append((project.name, lines))
    for title, members in sorted(groups.items()):
        print(f"{title} ({len(members)})")
        for name, lines in members[: options.show]:
            print(f"  {name}", *(f"    {line[:200]}" for line in lines[:LINES_SHOWN]), sep="\n")
        if others := [name for name, _ in members[options.show :]]:
            print("  also:", *others[:8], "..." * (len(others) > 8))
    print(f"{differing} of {runs} runs differ")
    return 1 if differing else 0


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "old", help="the path of an installed `agents-lsp`, after any NAME=VALUE that it needs"
    )
    parser.add_argument("new", help="likewise")
    parser.add_argument("folders", nargs="*", type=Path, help="more projects; they are not changed")
    parser.add_argument("--layouts", type=int, metavar="N", help="only N layouts, evenly spread")
    parser.add_argument("--projects", default="", metavar="REGEX", help="only the projects with such a name")
    parser.add_argument("--calls", default="", metavar="REGEX", help="only such calls, as in 'render.*json'")
    parser.add_argument("--show", type=int, default=1, metavar="N", help="examples for each group")
    return parser.parse_intermixed_args()


def projects(options: argparse.Namespace) -> Iterator[tuple[Project, tuple[str, ...]]]:
    """Each project with the calls to make in it. Its files last until the next is asked for."""
    for folder in [*map(Path.resolve, options.folders), *sorted(CHECKOUT.glob("examples/*/"))]:
        if re.search(options.projects, folder.name):
            with tempfile.TemporaryDirectory() as base:
                root, home = Path(base, folder.name).resolve(), Path(base, "home").resolve()
                home.mkdir()
                shutil.copytree(folder, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
                copy = Project(folder.name, root, root, home)
                # In place, an example would get this checkout's AGENTS.md too.
                is_example = folder.parent == CHECKOUT / "examples"
                yield (copy if is_example else Project(folder.name, folder, folder, home)), CALLS
                yield commit_and_edit(copy), DIFF_CALLS
    for case in layout_cases(options.layouts):
        if re.search(options.projects, case["id"]):
            with tempfile.TemporaryDirectory() as base:
                layout = import_module("conformance.cases").Layout(case, base)
                project = Project(case["id"], layout.root, layout.start, layout.home)
                yield project, CALLS
                yield commit_and_edit(project), DIFF_CALLS


def layout_cases(limit: int | None) -> list[Any]:
    """Those that `make conformance` replays by default."""
    if limit == 0:
        return []
    sys.path[:0] = [str(CHECKOUT / "tests"), str(CHECKOUT / "server")]
    generator = import_module("conformance.generator")
    cases = [
        *import_module("conformance.cases").recorded_cases(),
        *map(generator.generated_case, range(100)),
        *map(generator.generated_text_case, range(5)),
    ]
    count = min(limit or len(cases), len(cases))
    return [cases[index * len(cases) // count] for index in range(count)]


def commit_and_edit(project: Project) -> Project:
    """Commit the project, then replace a line and add one in the instruction files at its start."""
    environ = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0")
    for command in ("init --template=", "add --all --ignore-errors", "commit --allow-empty --message=start"):
        # Some layouts hold a broken or nested repository. Both installs must then fail alike.
        subprocess.run(
            ["git", *identity, *command.split()], cwd=project.root, env=environ, capture_output=True
        )
    files = {Path(os.path.realpath(project.start / name)) for name in EDITED_NAMES}
    present = [file for file in files if os.path.isfile(file) and file.is_relative_to(project.root)]
    for file in present:
        lines = file.read_bytes().splitlines(keepends=True)
        lines[len(lines) // 2 : len(lines) // 2 + 1] = [b"A changed line.\n"]
        file.write_bytes(b"".join([*lines, b"\nAn added line.\n"]))
    if not os.path.lexists(project.start / "AGENTS.md") and not present:
        (project.start / "AGENTS.md").write_text("A new file.\n")
    return project


def differences(old: Result, new: Result) -> Iterator[Difference]:
    if old.code != new.code:
        yield Difference("exit code", [f"-{old.code}", f"+{new.code}"])
    for stream, before, after in (("stdout", old.stdout, new.stdout), ("stderr", old.stderr, new.stderr)):
        if before != after:
            try:
                yield from json_differences(stream, json.loads(before), json.loads(after))
            except ValueError:
                yield Difference(stream, changed_lines(before, after))


def json_differences(where: str, old: object, new: object) -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from json_differences(f"{where}.{key}", value, new[key])
            else:
                yield Difference(f"{where}.{key}", ["the key is gone"])
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) == len(new):
            for before, after in zip(old, new, strict=True):
                yield from json_differences(f"{where}[]", before, after)
        else:
            texts = ("\n".join(map(json.dumps, items)) for items in (old, new))
            yield Difference(where, [f"{len(old)} items, now {len(new)}", *changed_lines(*texts)])
    elif isinstance(old, str) and isinstance(new, str):
        if old != new:
            yield Difference(where, changed_lines(old, new))
    elif old != new or type(old) is not type(new):
        yield Difference(where, [f"-{json.dumps(old)}", f"+{json.dumps(new)}"])


def changed_lines(old: str, new: str) -> list[str]:
    patch = list(difflib.unified_diff(old.split("\n"), new.split("\n"), n=0, lineterm=""))
    return [line for line in patch[2:] if not line.startswith("@@")]


def serve(script: str) -> None:
    """The worker: answer each request on stdin with the results of its calls."""
    package = import_module("agents_lsp")
    for module in pkgutil.walk_packages(package.__path__, "agents_lsp."):
        # The language server's libraries would only make each fork slower. A broken module fails its calls.
        if not re.search(r"\.(lsp\.|serve$|__main__$)", module.name):
            with suppress(Exception):
                import_module(module.name)
    gc.freeze()
    for request in sys.stdin:
        start, os.environ["HOME"], calls = json.loads(request)
        print(json.dumps([run_forked(script, call, start) for call in calls]), flush=True)


def run_forked(script: str, call: str, start: str) -> Result:
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        child = os.fork()
        if child == 0:
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(stdout.fileno(), 1)
            os.dup2(stderr.fileno(), 2)
            run_and_exit(script, call, start)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        stdout.seek(0)
        stderr.seek(0)
        return Result(code, *(file.read().decode(errors="surrogateescape") for file in (stdout, stderr)))


def run_and_exit(script: str, call: str, start: str) -> NoReturn:
    code = 1
    try:
        os.chdir(start)
        sys.argv = [script, *call.split()]
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        code = int(stop.code or 0)
    except Exception:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--worker"]:
        serve(sys.argv[2])
    else:
        sys.exit(main())
