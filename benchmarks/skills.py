"""Run `check` on 300 and on 3,000 skills. Exits with 1 if time or memory grows faster than their number."""

import json
import statistics
import sys
import sysconfig
import tempfile
from pathlib import Path

from check import Tool, compare

COUNTS = (300, 3000)
ROUNDS = 5
BODY = "Follow @docs/style.md and then these steps.\n\n" + "1. Do the next thing with care.\n" * 40


def write_project(root: Path, count: int) -> None:
    """With one broken ref, as `Tool` expects findings."""
    files = {"CLAUDE.md": "@docs/gone.md\n", "docs/style.md": "Be brief.\n"}
    for number in range(count):
        header = f"---\nname: s{number}\ndescription: Use for task {number}\n---\n"
        files[f".claude/skills/s{number}/SKILL.md"] = header + BODY
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def main() -> int:
    command = [str(Path(sysconfig.get_path("scripts"), "agents-lsp")), "check"]
    with tempfile.TemporaryDirectory() as base, tempfile.TemporaryDirectory() as home:
        few, many = tools = [Tool(command, Path(base, str(count)), home) for count in COUNTS]
        for tool, count in zip(tools, COUNTS, strict=True):
            write_project(tool.root, count)
            if json.loads(tool.output("--format", "json"))["summary"]["files"] <= count:
                sys.exit(f"`check` does not count the {count} skills, so its time means nothing.")
        rounds = [(many.milliseconds(), few.milliseconds()) for _ in range(ROUNDS)]
        times, sizes = map(statistics.median, zip(*rounds, strict=True)), (many.megabytes(), few.megabytes())
    goal = COUNTS[1] / COUNTS[0]
    held = [
        compare("time, 3,000 and 300 skills", *times, "ms", goal),
        compare("memory, 3,000 and 300 skills", *sizes, "MB", goal),
    ]
    return not all(held)


if __name__ == "__main__":
    sys.exit(main())
