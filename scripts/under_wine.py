"""Run pytest with Python for Windows, under wine.

usage: under_wine.py [PYTEST_OPTION...]

What is missing is installed first: from conda-forge and PyPI into .tools/windows, and from Debian's
packages where this runs as root. docs/platforms.md says what such a run cannot show.
"""

import os
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from with_tools import TOOLS, install_from_conda, install_system_packages, keep_current, run

PYTHON_VERSION = "3.11"
COMPILER = "x86_64-w64-mingw32-gcc"
DEBIAN_PACKAGES = {"wine": "wine wine64", COMPILER: "gcc-mingw-w64-x86-64-win32"}
# pip reads the conditions on a requirement for the system that it runs on, and so misses these.
WINDOWS_REQUIREMENTS = ("colorama",)
LINTERS = ("mypy", "pre-commit", "ruff", "types-")
# Rust's standard library needs this function, which wine 8 lacks.
RANDOM_LIBRARY = ("LIBRARY bcryptprimitives.dll", "EXPORTS", "ProcessPrng = advapi32.SystemFunction036")

CHECKOUT = TOOLS.parent
PYTHON, PACKAGES, PREFIX = (TOOLS / "windows" / name for name in ("python", "packages", "prefix"))


def main(options: Sequence[str]) -> int:
    if sys.platform != "linux":
        sys.exit("This needs Linux. On Windows, run `make test`.")
    # Without the overrides, wine offers to download .NET and a browser, and adds entries to the user's menus.
    overrides = "mscoree,mshtml,winemenubuilder.exe="
    os.environ.update(WINEPREFIX=str(PREFIX), WINEDEBUG="-all", WINEDLLOVERRIDES=overrides, LC_ALL="C.UTF-8")
    install_system_packages(DEBIAN_PACKAGES)
    keep_current(PYTHON, [f"python={PYTHON_VERSION}"], partial(install_from_conda, platform="win-64"))
    keep_current(PACKAGES, requirements(), install_wheels)
    keep_current(PREFIX, RANDOM_LIBRARY, make_prefix)
    search_path = (on_windows(each) for each in (CHECKOUT / "server", PACKAGES))
    # Caches stay apart from those of a run on Linux.
    os.environ.update(PYTHONPATH=";".join(search_path), PYTHONPYCACHEPREFIX=r"C:\bytecode")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    return run_python("-m", "pytest", "-q", "-o", "cache_dir=C:/pytest", *options)


def requirements() -> list[str]:
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    tools = [each for each in project["optional-dependencies"]["dev"] if not each.startswith(LINTERS)]
    return [*project["dependencies"], *tools, *WINDOWS_REQUIREMENTS]


def install_wheels(folder: Path, packages: Sequence[str]) -> None:
    pip = (sys.executable, "-m", "pip", "install", "-qq", "--disable-pip-version-check", "--no-compile")
    system = ("--platform", "win_amd64", "--python-version", PYTHON_VERSION, "--only-binary", ":all:")
    run(*pip, *system, "--target", str(folder), *packages)


def make_prefix(folder: Path, library: Sequence[str]) -> None:
    run("wine", "winecfg", "-v", "win10")
    definition = folder / "bcryptprimitives.def"
    definition.write_text("\n".join(library))
    built = folder / "drive_c/windows/system32/bcryptprimitives.dll"
    run(COMPILER, "-shared", "-o", str(built), str(definition))


def on_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def run_python(*arguments: str) -> int:
    """Through pipes, since under wine Python does not start with a file as a standard stream."""
    command = ("wine", str(PYTHON / "python.exe"), *arguments)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=CHECKOUT, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT) as python:
        assert python.stdout
        while data := os.read(python.stdout.fileno(), 65_536):
            sys.stdout.buffer.write(data)
            sys.stdout.flush()
    return python.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
