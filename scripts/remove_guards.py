"""Proves that each guard in guards.toml is tested: without it, in a copy of the source, its tests fail."""

import argparse
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parents[1]
_TESTS_FAILED = 1
_TIMEOUT_SECONDS = 600
# A mutation that only breaks the code proves nothing about the guard.
_BROKEN = ("NameError", "SyntaxError", "ImportError", "UnboundLocalError")


class Guard(NamedTuple):
    name: str
    file: str
    old: str
    new: str
    test: str


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the guards whose name holds one of these")
    words = parser.parse_args().words or [""]
    table = tomllib.loads(Path(__file__).with_name("guards.toml").read_text(encoding="utf-8"))
    guards = [Guard(name, **each) for name, each in table.items() if any(word in name for word in words)]
    if not guards:
        parser.error("no guard has such a name")
    with tempfile.TemporaryDirectory(prefix="agents-lsp-guards-") as folder:
        copy = Path(folder)
        shutil.copytree(str(PROJECT), copy, symlinks=True, ignore=_left_out, dirs_exist_ok=True)
        intact = _run_tests(copy, *dict.fromkeys(guard.test for guard in guards))
        if intact.returncode:
            print(f"{intact.stdout}\nThe tests must pass with every guard in place.")
            return 2
        proven = sum(_is_proven(copy, guard) for guard in guards)
    print(f"{proven} of {len(guards)} guards have a test that fails without them.")
    return int(proven < len(guards))


def _left_out(folder: str, names: list[str]) -> list[str]:
    is_top = folder == str(PROJECT)
    return [name for name in names if name in ("__pycache__", "node_modules") or (is_top and name[0] == ".")]


def _is_proven(copy: Path, guard: Guard) -> bool:
    path = copy / "server/agents_lsp" / guard.file
    source = path.read_text(encoding="utf-8") if path.exists() else ""
    if source.count(guard.old) != 1:
        print(f"STALE     {guard.name}: `{guard.old}` is not in {guard.file} just once", flush=True)
        return False
    _write(path, source.replace(guard.old, guard.new))
    done = _run_tests(copy, guard.test)
    _write(path, source)
    reason = next((line[1:].strip() for line in done.stdout.splitlines() if line.startswith("E ")), "")
    if done.returncode == 0:
        verdict, reason = "SURVIVED", f"{guard.test} still passes"
    elif done.returncode != _TESTS_FAILED or any(error in done.stdout for error in _BROKEN):
        verdict = "BROKEN"
    else:
        verdict = "caught"
    print(f"{verdict:9} {guard.name}: {reason[:100]}", flush=True)
    return verdict == "caught"


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8")
    # Python tells a changed source by its size and its time in whole seconds.
    Path(importlib.util.cache_from_source(str(path))).unlink(missing_ok=True)


def _run_tests(copy: Path, *tests: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-qx", "--tb=short", *(f"tests/{test}" for test in tests)],
        cwd=copy,
        env={**os.environ, "PYTHONPATH": str(copy / "server"), "PYTHONDONTWRITEBYTECODE": ""},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=_TIMEOUT_SECONDS,
    )


if __name__ == "__main__":
    sys.exit(main())
