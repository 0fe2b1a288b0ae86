"""The packaged extension in real VS Code. The steps are in editors/vscode/test/e2e/."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from pathlib import Path

import pytest

from conformance import agents

ROOT = Path(__file__).parents[2]
VSIX = ROOT / "dist" / "agents-lsp.vsix"
SESSIONS = ROOT / "editors" / "vscode" / "test" / "e2e"
SCREENSHOTS = ROOT / "build" / "screenshots"


def program(name):
    found = shutil.which(name)
    assert found, f"{name} is not on the PATH; `make e2e` installs it"
    return found


def isolated(*command):
    """With loopback only, and in a process namespace, so that nothing it starts outlives it."""
    as_root = [] if os.getuid() == 0 else ["--map-root-user"]
    unshare = [program("unshare"), *as_root, "--net", "--pid", "--mount-proc", "--kill-child"]
    return [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


@pytest.mark.parametrize("session", ["session", "definitions", "following"])
def test_an_editing_session_in_vs_code(repo, session):
    run_session(repo, session)


def test_the_extension_sets_up_its_own_server(repo):
    # The session has no network, so pip gets the dependencies from a folder.
    wheels = ROOT / "build" / "wheels"
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    subprocess.run([sys.executable, "-m", "pip", "download", "-qq", "--dest", wheels, *needed], check=True)
    run_session(repo, "install", PYTHON=sys.executable, PIP_NO_INDEX="1", PIP_FIND_LINKS=wheels.as_uri())


def run_session(repo, session, **variables):
    assert VSIX.exists(), "The extension is not packaged; run `make vsix`"
    screenshots = SCREENSHOTS / session
    shutil.rmtree(screenshots, ignore_errors=True)
    environ = repo.environ() | variables
    # Short paths: they show in the screenshots, and code-server puts a socket in the home folder.
    with tempfile.TemporaryDirectory(prefix="") as folder:
        shop = shutil.copytree(ROOT / "examples" / "shop", Path(folder, "shop"))
        programs = Path(folder, "bin")
        programs.mkdir()
        environ |= {
            "PI": program("pi"),
            "CLAUDE": str(agents.program("claude")),
            "EMPTY_ON_PATH": str(programs),
            "HOME": str(Path(folder, "home")),
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), str(programs), environ["PATH"]]),
            "CODE_SERVER_PREFIX": str(Path(program("code-server")).parents[1]),
            "CHROMIUM": program("chromium"),
            "VSIX": str(VSIX),
            "WORKSPACE": str(shop),
            "SCREENSHOTS": str(screenshots),
        }
        subprocess.run(["git", "init", "--quiet", shop], env=environ, check=True)
        command = isolated(program("node"), SESSIONS / f"{session}.ts")
        done = subprocess.run(command, env=environ, stdin=subprocess.DEVNULL, timeout=1200)
    assert done.returncode == 0, f"A step failed; see its output, and the screenshots in {screenshots}"
