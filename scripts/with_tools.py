"""Run a command with the pinned programs of the end-to-end tests on the PATH.

usage: with_tools.py COMMAND [ARGUMENT...]

What is missing is installed first: from conda-forge and npm into .tools/, and from Debian's
packages where this runs as root. To add a program, add it to one of the three tables.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

CONDA_PACKAGES = ("nvim=0.12.2", "nodejs=24")
NPM_PACKAGES = ("@earendil-works/pi-coding-agent@1.10.0",)
# By the program that each provides. These two keep an agent under test off the network.
DEBIAN_PACKAGES = {"ip": "iproute2", "unshare": "util-linux"}

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
CONDA, NPM = TOOLS / "conda", TOOLS / "npm"


def main(command: Sequence[str]) -> int:
    if not command:
        sys.exit(__doc__)
    folders = [NPM / "node_modules" / ".bin", CONDA / "bin", *os.get_exec_path(), "/usr/sbin", "/sbin"]
    os.environ["PATH"] = os.pathsep.join(map(str, folders))
    install_system_packages()
    keep_current(CONDA, CONDA_PACKAGES, install_from_conda)
    keep_current(NPM, NPM_PACKAGES, install_from_npm)
    return subprocess.run(command).returncode


def keep_current(folder: Path, packages: Sequence[str], install: Callable[[], None]) -> None:
    """The list is written last, so an install that was cut short starts over."""
    record, wanted = folder / "installed.txt", "\n".join(packages)
    if not record.exists() or record.read_text() != wanted:
        shutil.rmtree(folder, ignore_errors=True)
        install()
        record.write_text(wanted)


def install_system_packages() -> None:
    missing = {program: name for program, name in DEBIAN_PACKAGES.items() if not shutil.which(program)}
    if not missing or sys.platform != "linux":
        return
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        sys.exit(
            f"The end-to-end tests need {', '.join(missing)} on the PATH. "
            f"On Debian or Ubuntu: sudo apt-get install {' '.join(missing.values())}"
        )
    os.environ["DEBIAN_FRONTEND"] = "noninteractive"
    run("apt-get", "update", "-qq")
    run("apt-get", "install", "-qq", "--yes", "--no-install-recommends", *missing.values())


def install_from_conda() -> None:
    if not shutil.which("micromamba"):
        sys.exit(
            f"The end-to-end tests need micromamba on the PATH to install {', '.join(CONDA_PACKAGES)}. "
            "Install it and try again."
        )
    channel = ("--override-channels", "--channel", "conda-forge")
    run("micromamba", "create", "--quiet", "--yes", "--prefix", str(CONDA), *channel, *CONDA_PACKAGES)


def install_from_npm() -> None:
    NPM.mkdir(parents=True)
    run("npm", "install", "--prefix", str(NPM), "--ignore-scripts", "--no-audit", "--no-fund", *NPM_PACKAGES)


def run(*command: str) -> None:
    print("$", *command, flush=True)
    if status := subprocess.run(command).returncode:
        sys.exit(f"{command[0]} failed with exit {status}, so the end-to-end tests cannot run.")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
