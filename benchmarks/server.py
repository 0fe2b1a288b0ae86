"""Time the language server against an empty pygls server, in turns, and print the ratios.

usage: server.py [--switching] REPO1 [REPO10]

These are the benchmark repository at scales 1 and 10. Nothing in them is changed. Exits with 1 if a goal
is missed. `--switching` times nothing but switching files.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from server_client import Editor

OURS = [sys.executable, "-m", "agents_lsp", "serve"]
EMPTY = [sys.executable, str(Path(__file__).with_name("server_empty.py"))]
FILES = {"a package's file": "packages/g0/p10/AGENTS.md", "the root file": "AGENTS.md"}
START_GOAL, KEYSTROKE_GOAL, HOVER_GOAL = 1.5, 5, 3
IDLE_CPU_GOAL, IDLE_MB_GOAL, GROWTH_MB_GOAL = 0.1, 200, 2
SWITCH_GOAL, SWITCH_ALLOWANCE_SECONDS = 3, 0.05
# The repository's default, and one for which each package's file waits for a read.
SWITCH_HOSTS = (None, "opencode")
STARTS, ROUNDS, EDITS = 21, 60, 10_000
# Long enough for the server to begin the background work that the next keystroke has to interrupt.
PAUSE_SECONDS = 0.03
IDLE_SECONDS = 10

Opener = Callable[[list[str]], Editor]


def main(arguments: list[str]) -> int:
    repositories = [Path(each).resolve() for each in arguments if each != "--switching"]
    measures = [measure_switching] if "--switching" in arguments else [measure, measure_switching]
    with tempfile.TemporaryDirectory() as home:
        scales = zip((1, 10), repositories, strict=False)
        met = [each for scale in scales for take in measures for each in take(*scale, home)]
    print(f"Medians of {STARTS} starts, and of {ROUNDS} keystrokes, hovers and switches.")
    return not all(met)


def measure(scale: int, root: Path, home: str) -> Iterator[bool]:
    for name, file in FILES.items():
        print(f"Scale {scale}, {name}")
        opener = partial(Editor, root=root, file=root / file, home=home)
        yield compare("first diagnostics", START_GOAL, *time_starts(opener))
        with opener(OURS) as ours, opener(EMPTY) as empty:
            ours.settle()
            if len(ours.first_diagnostics) != 1 or ours.edit(ours.text) != ours.first_diagnostics:
                sys.exit("The first diagnostics were not the final ones, so their time means nothing.")
            yield compare("keystroke", KEYSTROKE_GOAL, *in_turns(type_a_name, ours, empty))
            ours.settle()
            yield compare("hover", HOVER_GOAL, *in_turns(hover_on_a_ref, ours, empty))
            if file != "AGENTS.md":
                yield watch_idle(ours, empty) if scale == 10 else watch_growth(ours)


def measure_switching(scale: int, root: Path, home: str) -> Iterator[bool]:
    """Each switch is to a source file in a package that was not visited before. The goal is for scale 1."""
    files = [next(each.rglob("*.ts")) for each in sorted(root.glob("packages/*/*"))[: 1 + ROUNDS]]
    opener = partial(Editor, root=root, file=root / "AGENTS.md", home=home)

    def switch(host: str | None, editor: Editor, number: int) -> None:
        if not editor.outline(files[number], host)["event"].endswith(
            files[number].relative_to(root).as_posix()
        ):
            sys.exit("An outline was not of the file, so its time means nothing.")

    with opener(OURS) as ours, opener(EMPTY) as empty:
        ours.settle()
        for host in SWITCH_HOSTS:
            print(f"Scale {scale}, source files, {host or 'the default host'}")
            memory, began = megabytes(ours), time.perf_counter()
            switch(host, ours, ROUNDS)
            print(f"  {'first outline':18}{(time.perf_counter() - began) * 1000:8.0f} ms")
            cpu = ours.cpu_seconds()
            taken, floor = in_turns(partial(switch, host), ours, empty)
            print(f"  {'CPU a switch':18}{(ours.cpu_seconds() - cpu) / ROUNDS * 1000:8.0f} ms")
            print(f"  {'memory':18}{megabytes(ours):8.0f} MB   from  {memory:7.0f} MB")
            allowed = SWITCH_GOAL * floor + SWITCH_ALLOWANCE_SECONDS
            line = f"{'switch':18}{taken * 1000:8.2f} ms   empty {floor * 1000:7.2f} ms"
            if scale == 1:
                yield verdict(line, taken * 1000, round(allowed * 1000, 1))
            else:
                print(f"  {line}")


def time_starts(opener: Opener) -> tuple[float, float]:
    def start(command: list[str]) -> float:
        began = time.perf_counter()
        with opener(command):
            return time.perf_counter() - began

    # The first round warms the caches of both.
    ours, empty = zip(*[(start(OURS), start(EMPTY)) for _ in range(1 + STARTS)][1:], strict=True)
    return statistics.median(ours), statistics.median(empty)


def in_turns(
    act: Callable[[Editor, int], None], ours: Editor, empty: Editor, rounds: int = ROUNDS
) -> tuple[float, float]:
    times: dict[Editor, list[float]] = {ours: [], empty: []}
    for number in range(rounds):
        for editor, taken in times.items():
            began = time.perf_counter()
            act(editor, number)
            taken.append(time.perf_counter() - began)
            time.sleep(PAUSE_SECONDS)
    return statistics.median(times[ours]), statistics.median(times[empty])


def type_a_name(editor: Editor, number: int) -> None:
    """Each edit names a file that is missing and was never named before."""
    name = f"docs/draft{number}.md"
    found = editor.edit(f"{editor.text}- Draft: @{name}\n")
    if editor.first_diagnostics and not any(name in each["message"] for each in found):
        sys.exit("An edit did not change the findings, so its time means nothing.")


def hover_on_a_ref(editor: Editor, number: int) -> None:
    """The last nine lines each end in a ref to a file."""
    if not editor.hover(editor.text.count("\n") - 1 - number % 9, 20):
        sys.exit("A hover was empty, so its time means nothing.")


def watch_idle(ours: Editor, empty: Editor) -> bool:
    ours.settle()
    before = [each.cpu_seconds() for each in (ours, empty)]
    time.sleep(IDLE_SECONDS)
    cpu = [
        (each.cpu_seconds() - was) / IDLE_SECONDS * 100
        for each, was in zip((ours, empty), before, strict=True)
    ]
    # The system counts in ticks of 10 ms, and one may fall on a process that hardly ran.
    is_still = verdict(f"{'idle CPU':18}{cpu[0]:8.1f} %    empty {cpu[1]:7.1f} %", cpu[0], IDLE_CPU_GOAL)
    memory = f"{'idle memory':18}{megabytes(ours):8.0f} MB   empty {megabytes(empty):7.0f} MB"
    return verdict(memory, megabytes(ours), IDLE_MB_GOAL) and is_still


def watch_growth(ours: Editor) -> bool:
    def after(edits: range) -> float:
        for number in edits:
            type_a_name(ours, number)
        ours.settle()
        return megabytes(ours)

    # The first edits fill tables that then keep their size.
    before = after(range(EDITS // 2))
    growth = after(range(EDITS, 2 * EDITS)) - before
    return verdict(
        f"{f'{EDITS:,} edits':18}{growth:+8.1f} MB   from  {before:7.1f} MB", growth, GROWTH_MB_GOAL
    )


def megabytes(editor: Editor) -> float:
    return float(editor.process.memory_info().rss / 1e6)


def compare(name: str, goal: float, ours: float, other: float, beside: str = "empty") -> bool:
    line = f"{name:18}{ours * 1000:8.2f} ms   {beside} {other * 1000:7.2f} ms   ratio {ours / other:5.2f}"
    return verdict(line, ours / other, goal)


def verdict(line: str, figure: float, goal: float) -> bool:
    is_met = round(figure, 2) <= goal
    print(f"  {line:64} goal {goal:<4} {'met' if is_met else 'MISSED'}", flush=True)
    return is_met


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
