"""Run a command with the pinned programs of the end-to-end tests on the PATH.

usage: with_tools.py [--node] COMMAND [ARGUMENT...]

What is missing is installed first: from conda-forge and npm into .tools/, and from Debian's
packages where this runs as root. To add a program, add it to one of the tables.
With --node, only Node is provided, and a recent one on the PATH will do.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

CONDA_PACKAGES = ("nvim=0.12.2", "nodejs=24")
# It brings an older Node, and so needs a prefix of its own.
CODE_SERVER_PACKAGES = ("code-server=4.114.0",)
# actionlint hands the scripts in a workflow to shellcheck.
LINTER_PACKAGES = ("actionlint=1.7.12", "shellcheck=0.11.0")
NPM_PACKAGES = ("@earendil-works/pi-coding-agent@1.10.0",)
# Each gets a folder of its own, at the version that the conformance cases were recorded with.
AGENT_PACKAGES = {
    "claude": "@anthropic-ai/claude-code",
    "gemini": "@google/gemini-cli",
    "codex": "@openai/codex",
    "pi": "@earendil-works/pi-coding-agent",
    "opencode": "opencode-ai",
    "copilot": "@github/copilot",
}
END_TO_END_AGENTS = ("claude", "codex", "gemini", "opencode", "copilot")
# By the program that each provides. `ip` and `unshare` keep a program under test off the network.
DEBIAN_PACKAGES = {
    "chromium": "chromium",
    "emacs": "emacs-nox elpa-eglot elpa-markdown-mode",
    "ip": "iproute2",
    "unshare": "util-linux",
}
OLDEST_NODE = 24

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
CONDA, CODE_SERVER, NPM = TOOLS / "conda", TOOLS / "code-server", TOOLS / "npm"
LINTERS, AGENTS = TOOLS / "linters", TOOLS / "conformance"
CASES = TOOLS.parent / "tests" / "conformance"


def main(arguments: Sequence[str]) -> int:
    match arguments:
        case [] | ["--node"]:
            sys.exit(__doc__)
        case ["--node", *command]:
            provide_node()
        case [*command]:
            provide_everything()
    return subprocess.run(command).returncode


def provide_node() -> None:
    if node_version() < OLDEST_NODE:
        os.environ["PATH"] = os.pathsep.join([str(CONDA / "bin"), *os.get_exec_path()])
        keep_current(CONDA, CONDA_PACKAGES, install_from_conda)


def node_version() -> int:
    """The major version of the Node on the PATH, or 0."""
    if not shutil.which("node"):
        return 0
    version = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
    return int(version.removeprefix("v").partition(".")[0] or 0)


def provide_everything() -> None:
    pinned = [NPM / "node_modules" / ".bin", CONDA / "bin", CODE_SERVER / "bin", LINTERS / "bin"]
    folders = [*pinned, *os.get_exec_path(), "/usr/sbin", "/sbin"]
    os.environ["PATH"] = os.pathsep.join(map(str, folders))
    install_system_packages(DEBIAN_PACKAGES)
    keep_current(CONDA, CONDA_PACKAGES, install_from_conda)
    keep_current(CODE_SERVER, CODE_SERVER_PACKAGES, install_from_conda)
    keep_current(LINTERS, LINTER_PACKAGES, install_from_conda)
    keep_current(NPM, NPM_PACKAGES, install_from_npm)
    for host in END_TO_END_AGENTS:
        provide_agent(host)


def provide_agent(host: str, version: str | None = None) -> None:
    package = f"{AGENT_PACKAGES[host]}@{version or recorded_versions()[host]}"
    keep_current(AGENTS / host, [package], install_from_npm)


def recorded_versions() -> dict[str, str]:
    files = (CASES / name for name in ("sources.json", "more-hosts.json", "hosts.json"))
    return dict(pair for file in files for pair in json.loads(file.read_bytes())["versions"].items())


def keep_current(
    folder: Path, packages: Sequence[str], install: Callable[[Path, Sequence[str]], None]
) -> None:
    """The list is written last, so an install that was cut short starts over."""
    record, wanted = folder / "installed.txt", "\n".join(packages)
    if not record.exists() or record.read_text() != wanted:
        shutil.rmtree(folder, ignore_errors=True)
        install(folder, packages)
        record.write_text(wanted)


def install_system_packages(wanted: Mapping[str, str]) -> None:
    missing = {program: name for program, name in wanted.items() if not shutil.which(program)}
    if not missing or sys.platform != "linux":
        return
    packages = " ".join(missing.values())
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        sys.exit(
            f"These tests need {', '.join(missing)} on the PATH. "
            f"On Debian or Ubuntu: sudo apt-get install {packages}"
        )
    os.environ["DEBIAN_FRONTEND"] = "noninteractive"
    run("apt-get", "update", "-qq")
    run("apt-get", "install", "-qq", "--yes", "--no-install-recommends", *packages.split())


def install_from_conda(folder: Path, packages: Sequence[str], platform: str | None = None) -> None:
    if not shutil.which("micromamba"):
        sys.exit(
            f"micromamba is needed on the PATH to install {', '.join(packages)}. Install it and try again."
        )
    channel = (
        "--override-channels",
        "--channel",
        "conda-forge",
        *(("--platform", platform) if platform else ()),
    )
    run("micromamba", "create", "--quiet", "--yes", "--prefix", str(folder), *channel, *packages)


def install_from_npm(folder: Path, packages: Sequence[str]) -> None:
    folder.mkdir(parents=True)
    run("npm", "install", "--prefix", str(folder), "--ignore-scripts", "--no-audit", "--no-fund", *packages)


def run(*command: str) -> None:
    print("$", *command, flush=True)
    if status := subprocess.run(command).returncode:
        sys.exit(f"{command[0]} failed with exit {status}, so a program that is needed is missing.")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
