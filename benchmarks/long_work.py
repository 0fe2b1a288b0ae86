"""Time what must not wait for long work, and what must not start any, as ratios within one run.

usage: long_work.py

It works on the benchmark repository: at scale 10, which it does not change, and on a copy of scale 1.
Exits with 1 if a goal is missed.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from repositories import monorepo
from server import OURS, PAUSE_SECONDS, verdict
from server_client import Editor

MOVE_GOAL, BUSY_HOVER_GOAL, CANCELLED_GOAL, WATCH_GOAL = 10, 10, 0.1, 0.05
ROUNDS, CHANGES = 15, 5
QUIET_SECONDS = 1.0
PACKAGE = "packages/g0/p10"


class Mover(Editor):
    def will_move(self, old: Path) -> None:
        files = [{"oldUri": old.as_uri(), "newUri": old.with_name("moved").as_uri()}]
        if self._ask("workspace/willRenameFiles", {"files": files}) is not None:
            sys.exit("A move needed edits, so its time means nothing.")

    def begin_rename(self) -> None:
        position = {"line": self.text.count("\n") - 1, "character": 20}
        params = {"textDocument": {"uri": self._uri}, "position": position, "newName": "docs/moved.md"}
        self._send(id="rename", method="textDocument/rename", params=params)

    def cancel_rename(self) -> None:
        self._send(method="$/cancelRequest", params={"id": "rename"})
        self._receive(lambda message: message.get("id") == "rename")

    def hover_on_a_ref(self) -> None:
        if not self.hover(self.text.count("\n") - 1, 20):
            sys.exit("A hover was empty, so its time means nothing.")

    def _ask(self, method: str, params: dict[str, Any]) -> Any:
        def is_answer(message: dict[str, Any]) -> bool:
            if message.get("id") == "rename":
                sys.exit("The rename ended before a hover, so the hover's time means nothing.")
            return message.get("id") == method

        self._send(id=method, method=method, params=params)
        return self._receive(is_answer)["result"]


def main() -> int:
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(monorepo(1), Path(folder).resolve() / "copy")
        met = [*measure_server(monorepo(10), home), measure_watch(copy, home)]
    print(f"Medians of {ROUNDS} requests, but for the first move.")
    return not all(met)


def measure_server(root: Path, home: str) -> Iterator[bool]:
    print("Scale 10, with the root file open")
    packages = sorted(root.glob("packages/*/*"))[:: 3000 // ROUNDS]
    with Mover(OURS, root, root / "AGENTS.md", home) as editor:
        editor.settle()
        hover = median(lambda _: editor.hover_on_a_ref())
        yield compare(
            "first move", timed(lambda: editor.will_move(root / "src/module1.ts")), hover, MOVE_GOAL
        )
        yield compare(
            "a file", median(lambda n: editor.will_move(packages[n] / "src/module1.ts")), hover, MOVE_GOAL
        )
        yield compare("a folder", median(lambda n: editor.will_move(packages[n] / "src")), hover, MOVE_GOAL)

        def after_an_edit(number: int) -> float:
            editor.edit(f"{editor.text}- Draft: @docs/draft{number}.md\n")
            return timed(lambda: editor.will_move(packages[number] / "src"))

        yield compare("after an edit", statistics.median(map(after_an_edit, range(ROUNDS))), hover, MOVE_GOAL)
        editor.edit(editor.text)
        editor.settle()
        editor.begin_rename()
        yield compare("hover in a rename", median(lambda _: editor.hover_on_a_ref()), hover, BUSY_HOVER_GOAL)
        busy = cpu_in_a_while(editor.process)
        editor.cancel_rename()
        after = cpu_in_a_while(editor.process)
        yield compare("CPU once cancelled", after, busy, CANCELLED_GOAL, "before")


def measure_watch(root: Path, home: str) -> bool:
    print("Scale 1, CPU of `check --watch` for a change")
    command = [sys.executable, "-m", "agents_lsp", "check", "--watch"]
    env, nowhere = {"PATH": os.environ["PATH"], "HOME": home}, subprocess.DEVNULL
    with subprocess.Popen(command, cwd=root, env=env, stdout=nowhere, stderr=nowhere) as child:
        process = psutil.Process(child.pid)

        def cpu_for(name: str) -> float:
            before = cpu_seconds(process)
            with (root / PACKAGE / name).open("a") as file:
                file.write("More.\n")
            while cpu_in_a_while(process, QUIET_SECONDS / 2) > QUIET_SECONDS / 20:
                pass
            return cpu_seconds(process) - before

        try:
            # The first round takes in the first check.
            rounds = [(cpu_for("src/module1.ts"), cpu_for("AGENTS.md")) for _ in range(1 + CHANGES)][1:]
        finally:
            child.kill()
    unused, used = map(statistics.mean, zip(*rounds, strict=True))
    return compare("an unused file", unused, used, WATCH_GOAL, "a used")


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return float(times.user + times.system)


def cpu_in_a_while(process: psutil.Process, seconds: float = QUIET_SECONDS) -> float:
    before = cpu_seconds(process)
    time.sleep(seconds)
    return cpu_seconds(process) - before


def timed(act: Callable[[], None]) -> float:
    time.sleep(PAUSE_SECONDS)
    began = time.perf_counter()
    act()
    return time.perf_counter() - began


def median(act: Callable[[int], None]) -> float:
    return statistics.median(timed(partial(act, number)) for number in range(ROUNDS))


def compare(name: str, ours: float, base: float, goal: float, base_name: str = "hover") -> bool:
    line = f"{name:18}{ours * 1000:8.2f} ms   {base_name:6}{base * 1000:7.2f} ms   ratio {ours / base:5.2f}"
    return verdict(line, ours / base, goal)


if __name__ == "__main__":
    sys.exit(__doc__ if sys.argv[1:] else main())
