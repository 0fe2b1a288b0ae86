"""Run `check` and agnix in turns on the same repositories, and print the ratios beside their goals.

usage: check.py AGNIX [SCALE...]

Exits with 1 if a ratio misses its goal. `make bench` installs agnix and runs this.
"""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from repositories import BROKEN_REFS, monorepo

TIME_GOALS = {1: 0.5, 10: 0.25}
MEMORY_GOAL = 1
GROWTH_GOAL = 11
ROUNDS = {1: 15, 10: 5}
MEMORY_ROUNDS = 2


class Cost(NamedTuple):
    milliseconds: float
    megabytes: float


class Tool(NamedTuple):
    command: list[str]
    root: Path
    home: str

    def start(self, *options: str, output: int = subprocess.DEVNULL) -> psutil.Popen:
        # Built afresh, so that no variable turns off Python's bytecode cache or points at real settings.
        env = {"PATH": os.environ["PATH"], "HOME": self.home}
        command = [*self.command, *options]
        return psutil.Popen(
            command, cwd=self.root, env=env, stdout=output, stderr=subprocess.DEVNULL, text=True
        )

    def output(self, *options: str) -> str:
        return self.start(*options, output=subprocess.PIPE).communicate()[0]

    def milliseconds(self, statuses: tuple[int, ...] = (1,)) -> float:
        began = time.perf_counter()
        status = self.start().wait()
        if status not in statuses:
            sys.exit(f"{self.command[0]} exited with {status} in {self.root}, so its time means nothing.")
        return (time.perf_counter() - began) * 1000

    def megabytes(self) -> float:
        """The highest sum over the process and all that it starts. Sampling slows it, so it is not timed."""
        process, peak = self.start(), 0
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
        return peak / 1e6


def main(agnix: str, scales: list[int]) -> int:
    held, times = [], {}
    for scale in scales:
        ours, theirs = measure(agnix, scale)
        times[scale] = ours.milliseconds
        held += [
            compare(f"time, scale {scale}", ours.milliseconds, theirs.milliseconds, "ms", TIME_GOALS[scale]),
            compare(f"peak memory, scale {scale}", ours.megabytes, theirs.megabytes, "MB", MEMORY_GOAL),
        ]
    if times.keys() == TIME_GOALS.keys():
        held.append(compare("time, scale 10 beside scale 1", times[10], times[1], "ms", GROWTH_GOAL))
    return not all(held)


def measure(agnix: str, scale: int) -> tuple[Cost, Cost]:
    root = monorepo(scale)
    with tempfile.TemporaryDirectory() as home:
        ours = Tool([str(Path(sysconfig.get_path("scripts"), "agents-lsp")), "check"], root, home)
        theirs = Tool([agnix, "."], root, home)
        # This first round also compiles our bytecode and warms the system's file cache.
        verify(ours, theirs, BROKEN_REFS * scale)
        times = [(ours.milliseconds(), theirs.milliseconds()) for _ in range(ROUNDS[scale])]
        sizes = [(ours.megabytes(), theirs.megabytes()) for _ in range(MEMORY_ROUNDS)]
    our_time, their_time = map(statistics.median, zip(*times, strict=True))
    our_size, their_size = map(max, zip(*sizes, strict=True))
    return Cost(our_time, our_size), Cost(their_time, their_size)


def verify(ours: Tool, theirs: Tool, broken: int) -> None:
    findings = json.loads(ours.output("--format", "json"))["findings"]
    if [finding["rule"] for finding in findings if finding["severity"] == "error"] != [
        "missing-ref"
    ] * broken:
        sys.exit(f"`check` does not report exactly the {broken} broken refs, so its time means nothing.")
    if f"Found {broken} errors" not in theirs.output():
        sys.exit(f"agnix does not report the {broken} broken refs, so its time means nothing.")


def compare(name: str, ours: float, other: float, unit: str, goal: float) -> bool:
    ratio = ours / other
    figures = f"{ours:6.0f} {unit} beside {other:6.0f} {unit}   ratio {ratio:5.2f}   goal {goal:<4}"
    print(f"check: {name:30} {figures}   {'holds' if ratio <= goal else 'MISSED'}", flush=True)
    return ratio <= goal


if __name__ == "__main__":
    if not sys.argv[1:] or not set(sys.argv[2:]) <= set(map(str, TIME_GOALS)):
        sys.exit(__doc__)
    sys.exit(main(os.path.abspath(sys.argv[1]), list(map(int, sys.argv[2:] or TIME_GOALS))))
