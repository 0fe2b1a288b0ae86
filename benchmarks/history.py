"""Time `check --since` and `check --history` against plain `check`, on a repository of 10,000 commits.

usage: history.py

Exits with 1 if a ratio misses its goal. The times are CPU times, git's included, so a busy machine will do.
"""

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator

COMMITS, PACKAGES, FILES, ROUNDS = 10_000, 40, 50, 7
MOVE_EVERY = 250
GOALS = {"--since=HEAD~1": 1.5, "--history": 10}


def written(name: str, text: str) -> str:
    return f"M 100644 inline {name}\ndata {len(text)}\n{text}\n"


def manifest(version: int, script: str) -> str:
    return json.dumps({"version": f"1.0.{version}", "scripts": {"build": "tsc", script: "vitest"}})


def first_files() -> Iterator[str]:
    yield written("AGENTS.md", "Run `npm run test:unit`.\n")
    yield written("CLAUDE.md", "@AGENTS.md\n")
    yield written("package.json", manifest(0, "test:unit"))
    for package in range(PACKAGES):
        folder = f"packages/p{package}"
        there = "".join(f"- Part {each} is in `src/f{each}.ts`.\n" for each in range(10))
        yield written(
            f"{folder}/AGENTS.md", f"{there}\nA build leaves `out/p{package}.js`: `npm run build`.\n"
        )
        yield written(f"{folder}/package.json", manifest(0, "test"))
        yield from (written(f"{folder}/src/f{each}.ts", f"// {package} {each}\n") for each in range(FILES))


def changes(number: int, chance: random.Random) -> Iterator[str]:
    """A named file moves in each package, and twice in the first. The last commit is such a move."""
    if number == 1:
        yield from first_files()
    for _ in range(3):
        name = f"packages/p{chance.randrange(PACKAGES)}/src/f{chance.randrange(10, FILES)}.ts"
        yield written(name, f"// {number}\n")
    if number % 20 == 0:
        yield written("package.json", manifest(number, "test:unit" if number < 1000 else "test:fast"))
    if number % MOVE_EVERY == 0:
        folder = f"packages/p{number // MOVE_EVERY - 1}"
        yield f"R {folder}/src/f0.ts {folder}/lib/main.ts\n"
    if number == 2 * MOVE_EVERY:
        yield "R packages/p0/lib/main.ts packages/p0/lib/index.ts\n"


def make_repository(root: str) -> None:
    chance = random.Random(0)
    stream = "".join(
        f"commit refs/heads/main\ncommitter A <a@example.com> {1_600_000_000 + number} +0000\ndata 0\n"
        + "".join(changes(number, chance))
        for number in range(1, COMMITS + 1)
    )
    subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=stream.encode(), check=True)
    # An import leaves long chains of deltas, which no clone has.
    subprocess.run(["git", "repack", "-adfq"], cwd=root, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=root, check=True)


def run(root: str, *options: str) -> tuple[float, int]:
    """The CPU time in milliseconds, and the number of stale findings."""
    command = [sys.executable, "-m", "agents_lsp", "check", "--format=json", *options]
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run(command, cwd=root, env=env, stdout=subprocess.PIPE, check=True).stdout
    spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return spent * 1000, sum(each["rule"].startswith("stale-") for each in json.loads(output)["findings"])


def main() -> int:
    with tempfile.TemporaryDirectory() as root:
        make_repository(root)
        found = [run(root, option)[1] for option in GOALS]
        if found != [1, PACKAGES + 1]:
            sys.exit(f"The runs found {found}, which is not what the repository holds.")
        rounds = [[run(root)[0], *(run(root, option)[0] for option in GOALS)] for _ in range(ROUNDS)]
    plain, *others = map(statistics.median, zip(*rounds, strict=True))
    print(f"{'check':22}{plain:6.0f} ms")
    for (option, goal), spent in zip(GOALS.items(), others, strict=True):
        print(f"{'check ' + option:22}{spent:6.0f} ms  {spent / plain:.2f} times, goal {goal}")
    return any(spent / plain > goal for goal, spent in zip(GOALS.values(), others, strict=True))


if __name__ == "__main__":
    sys.exit(main())
