"""Time `render --live` against one turn of the bare agent, in turns, and print the ratio.

usage: live.py [HOST...]

Exits with 1 if a ratio misses the goal. `make bench-live` installs the agents and runs this.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agents_lsp.live.capture import Place, bare_environment
from agents_lsp.live.render import agent_of
from agents_lsp.live.stand_in import Script, standing_in
from conformance.agents import path_with, program

GOAL = 1.25
ROUNDS = 9
SKILL_FOLDERS = {"claude": ".claude/skills"}
# The bare launch names it. With no model, Gemini CLI would first ask its router.
SAME_MODEL = {"GEMINI_MODEL": "gemini-2.5-flash"}
HOSTS = ("claude", "codex", "gemini", "opencode", "copilot")


def main(hosts: list[str]) -> int:
    ratios = []
    for host in hosts:
        with tempfile.TemporaryDirectory() as folder:
            ours, bare = measure(host, Path(folder).resolve())
        ratios.append(ours / bare)
        figures = f"--live {ours * 1000:5.0f} ms   bare {bare * 1000:5.0f} ms   ratio {ratios[-1]:.2f}"
        print(f"{host:9} {figures}   {'holds' if ratios[-1] <= GOAL else 'MISSED'}", flush=True)
    print(f"Medians of {ROUNDS} rounds. The goal is a ratio of at most {GOAL}.")
    return max(ratios) > GOAL


def measure(host: str, base: Path) -> tuple[float, float]:
    place = Place(*(str(base / name) for name in ("project", "home", "tmp")))
    write_project(host, place)
    environ = {"PATH": path_with(base / "bin", host), "HOME": place.home, **SAME_MODEL}

    def live() -> float:
        command = [sys.executable, "-m", "agents_lsp", "render", "--live", "--host", host, "--format", "json"]
        seconds, output = timed(command, place.start, environ)
        if json.loads(output)["drift"]:
            sys.exit(f"{host} drifts, so its time means nothing.")
        return seconds

    def bare() -> float:
        """In the project itself, and in a home that it has used before."""
        with standing_in(Script()) as stand_in:
            arguments, variables = agent_of(host).launch(stand_in.url, Path(place.home), None)
            command = [str(program(host)), *arguments, Script().prompt]
            seconds, _ = timed(command, place.start, {**bare_environment(environ, place), **variables})
        return seconds if stand_in.last else sys.exit(f"{host} sent no request.")

    # The first round warms the caches of both.
    ours, theirs = zip(*[(live(), bare()) for _ in range(1 + ROUNDS)][1:], strict=True)
    return statistics.median(ours), statistics.median(theirs)


def write_project(host: str, place: Place) -> None:
    skills = SKILL_FOLDERS.get(host, ".agents/skills")
    files = dict.fromkeys(("AGENTS.md", "GEMINI.md"), "Keep changes small.\n" * 100 + "See @docs/0.md\n")
    files |= {
        f"{skills}/s{n}/SKILL.md": f"---\nname: s{n}\ndescription: Task {n}\n---\nGo\n" for n in range(10)
    }
    files |= {f"docs/{n}.md": f"This is page {n} of the docs.\n" * 50 for n in range(20)}
    files |= {f"src/{n // 20}/{n}.ts": "export {};\n" for n in range(200)}
    for name, text in files.items():
        Path(place.start, name).parent.mkdir(parents=True, exist_ok=True)
        Path(place.start, name).write_text(text, encoding="utf-8")
    for folder in (place.home, place.temporary):
        os.mkdir(folder)
    subprocess.run(["git", "init", "--quiet", place.start], check=True)


def timed(command: list[str], folder: str, environ: dict[str, str]) -> tuple[float, bytes]:
    began = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environ, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed: {done.stderr.decode(errors='replace')}")
    return time.perf_counter() - began, done.stdout


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(HOSTS)))
