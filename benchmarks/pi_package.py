"""Time real Pi with and without our package, in turns, and print the ratios.

usage: pi_package.py [ROUNDS]

The first turn runs from Pi's launch to its first answer. The model answers at once, so all the time is Pi's.
Exits with 1 if the first turn misses the goal. `pi` must be on the PATH; `make bench-pi` sees to that.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from e2e.pi_session import PiSession, system_prompt  # noqa: E402

GOAL = 1.25
LATER_TURNS = 20
FILES = {
    "AGENTS.md": "Keep changes small.\n" * 100 + "Follow @docs/\n",
    **{f"docs/{n}.md": "A rule of this project.\n" * 40 for n in range(5)},
}


def main(rounds: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        ours, plain = (PiSession(Path(folder, str(each)), FILES, package=each) for each in (True, False))
        for pi in (ours, plain):
            pi.install(ROOT / "examples/release-kit")
            # This round warms the caches.
            measure(pi)
        sent = system_prompt(ours.requests[-1])
        if "<project_reference" not in sent or "<tool_routing>" not in sent:
            sys.exit("The package did not change the prompt, so its time means nothing.")
        times = [(measure(ours), measure(plain)) for _ in range(rounds)]
    ratios = []
    for index, name in enumerate(("first turn", "later turns")):
        with_it, without = (statistics.median(pair[side][index] for pair in times) * 1000 for side in (0, 1))
        ratios.append(with_it / without)
        print(f"{name:12} with it {with_it:7.1f} ms   without {without:7.1f} ms   ratio {ratios[-1]:.2f}")
    print(f"Medians of {rounds} rounds. The goal for the first turn is a ratio under {GOAL}.")
    return ratios[0] >= GOAL


def measure(pi: PiSession) -> tuple[float, float]:
    """The first turn, and the median of the later ones."""
    turns, began = [], time.perf_counter()
    with pi.running():
        for _ in range(1 + LATER_TURNS):
            pi.prompt("Go on.")
            turns.append(time.perf_counter() - began)
            began = time.perf_counter()
    return turns[0], statistics.median(turns[1:])


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 9))
