"""Run `check` and agnix in turns on real repositories, and print the ratios beside their goals.

usage: real.py AGNIX FOLDER [REVISION]

FOLDER holds one repository in each subfolder. The findings must be those that REVISION of this project gives:
by default HEAD if the server has uncommitted changes, and otherwise the commit before it.
Exits with 1 if they are not, or if a ratio misses its goal.
"""

import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from check import Tool, compare

MEDIAN_GOAL, WORST_GOAL = 1.5, 3
ROUNDS = 7
CHECKOUT = Path(__file__).parents[1]
OURS = [str(Path(sysconfig.get_path("scripts"), "agents-lsp")), "check"]
FLOOR = [sys.executable, "-c", "import re"]
"""What pip's launcher does before any code of ours runs."""


def main(agnix: str, folder: Path, revision: str) -> int:
    roots = sorted(each.resolve() for each in folder.glob("*") if each.is_dir())
    if not roots:
        sys.exit(f"{folder} has no repository in it.")
    rows, changed = [], []
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as scratch:
        earlier = command_at(revision, Path(scratch))
        for root in roots:
            tools = [Tool(command, root, home) for command in (OURS, [agnix, "."], FLOOR)]
            # This also compiles our bytecode and warms the system's file cache.
            if tools[0].output("--format", "json") != Tool(earlier, root, home).output("--format", "json"):
                changed.append(root.name)
            rounds = [[tool.milliseconds(statuses=(0, 1)) for tool in tools] for _ in range(ROUNDS)]
            rows.append([*map(statistics.median, zip(*rounds, strict=True))])
            ours, theirs, _ = rows[-1]
            print(f"{root.name[:44]:44} {ours:6.0f} ms beside {theirs:6.0f} ms   ratio {ours / theirs:5.2f}")
    rows.sort(key=lambda row: row[0] / row[1])
    held = [
        compare(f"median of {len(rows)} real ones", *rows[len(rows) // 2][:2], "ms", MEDIAN_GOAL),
        compare("the worst of them", *rows[-1][:2], "ms", WORST_GOAL),
    ]
    ours, theirs, floor = map(statistics.median, zip(*rows, strict=True))
    print(f"Medians: check {ours:.0f} ms, agnix {theirs:.0f} ms, the launcher alone {floor:.0f} ms.")
    print(f"The launcher alone has a ratio of up to {max(row[2] / row[1] for row in rows):.2f}.")
    print(f"The findings differ from {revision} in: {', '.join(changed) or 'no repository'}.")
    return bool(changed) or not all(held)


def command_at(revision: str, scratch: Path) -> list[str]:
    git("archive", "--output", str(scratch / "server.tar"), revision, "server")
    shutil.unpack_archive(scratch / "server.tar", scratch)
    first = f"import sys; sys.path.insert(0, {str(scratch / 'server')!r})"
    return [sys.executable, "-P", "-c", f"{first}; import agents_lsp.__main__", "check"]


def git(*arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=CHECKOUT, stdout=subprocess.PIPE, text=True)
    return sys.exit(done.returncode) if done.returncode else done.stdout


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    usual = "HEAD" if git("status", "--porcelain", "server") else "HEAD~1"
    sys.exit(main(os.path.abspath(sys.argv[1]), Path(sys.argv[2]), (*sys.argv[3:], usual)[0]))
