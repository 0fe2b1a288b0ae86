"""Time `render` with a warm cache against asking real Pi, in turns, and print the ratio.

usage: render.py [ROUNDS]

Exits with 1 if the ratio misses the goal. `pi` must be on the PATH; `make bench-render` sees to that.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GOAL = 0.25
CAPTURE = Path(__file__).parents[1] / "tests" / "e2e" / "capture_pi.py"
INSTRUCTIONS = {"AGENTS.md": "Keep changes small.\n" * 100, ".agents-lsp.toml": 'pi.refs = "off"\n'}
SKILLS = {f".agents/skills/s{n}/SKILL.md": f"---\ndescription: Task {n}\n---\n" for n in range(10)}
EXTENSION = """export default function (pi) {
  pi.registerTool({
    name: "greet", label: "Greet", description: "Greets", promptSnippet: "Greet someone",
    parameters: { type: "object", properties: {} },
    async execute() { return { content: [] }; },
  });
}
"""
PROJECTS = {
    "instructions": INSTRUCTIONS,
    "with ten skills": INSTRUCTIONS | SKILLS,
    "with an extension too": INSTRUCTIONS | SKILLS | {".pi/extensions/greet.ts": EXTENSION},
}


def main(rounds: int) -> int:
    pi = shutil.which("pi") or sys.exit("`pi` is not on the PATH.")
    ratios = []
    for name, files in PROJECTS.items():
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = measure(pi, Path(folder).resolve(), files, rounds)
        ratios.append(ours / theirs)
        print(f"{name:22} render {ours * 1000:4.0f} ms   Pi {theirs * 1000:5.0f} ms   ratio {ratios[-1]:.2f}")
    print(f"Medians of {rounds} rounds. The goal is a ratio of at most {GOAL}.")
    return max(ratios) > GOAL


def measure(pi: str, base: Path, files: dict[str, str], rounds: int) -> tuple[float, float]:
    project, home = base / "project", base / "home"
    trust = {home / ".pi/agent/trust.json": json.dumps({str(project): True})}
    for path, text in ({project / name: text for name, text in files.items()} | trust).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    subprocess.run(["git", "init", "--quiet", project], check=True)
    # Built afresh, so that no variable turns off Python's bytecode cache or points at a real Pi folder.
    env = {"PATH": os.environ["PATH"], "HOME": str(home)}
    render = [sys.executable, "-m", "agents_lsp", "render", "--format", "json", "--model", "mock/mock-1"]
    capture = [sys.executable, str(CAPTURE), pi, str(project), str(home)]

    def run(command: list[str]) -> tuple[float, bytes]:
        began = time.perf_counter()
        output = subprocess.run(command, cwd=project, env=env, stdout=subprocess.PIPE, check=True).stdout
        return time.perf_counter() - began, output

    # This first round also warms the caches of both.
    if json.loads(run(render)[1])["text"] != json.loads(run(capture)[1])["system"]:
        sys.exit("`render` differs from what Pi sends, so its time means nothing.")
    ours, theirs = zip(*((run(render)[0], run(capture)[0]) for _ in range(rounds)), strict=True)
    return statistics.median(ours), statistics.median(theirs)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 9))
