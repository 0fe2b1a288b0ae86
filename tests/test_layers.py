import ast
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "server/agents_lsp"
RANKS = {
    "syntax": 0,
    "workspace": 1,
    "model": 2,
    "hosts": 3,
    "analysis": 4,
    "pi_tools": 5,
    "rules": 6,
    "live": 7,
    "lsp": 8,
    "cli": 8,
}
MODULES = [path for path in sorted(PACKAGE.rglob("*.py")) if path.parent != PACKAGE]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", RANKS)
def test_imports_point_down_the_layers(layer):
    modules = [path for path in MODULES if path.is_relative_to(PACKAGE / layer)]
    assert modules
    for path in modules:
        for top, other, *_ in (f"{name}.".split(".") for name in imports_of(path)):
            assert top not in ("pygls", "lsprotocol") or layer == "lsp", path
            if top == "agents_lsp" and other in RANKS and other != layer:
                assert RANKS[other] < RANKS[layer] or path == PACKAGE / "cli/serve.py", path


# What only a shell calls: opening a repository, asking or running an installed Pi, and writing a map.
MAY_TOUCH_THE_MACHINE = (
    *("hosts/discovery.py", "hosts/registry.py", "hosts/pi/live/", "hosts/pi/maps/init.py"),
    *("hosts/pi/cache.py", "hosts/pi/installed.py", "hosts/pi/probe.py", "hosts/pi/process.py"),
)
TOUCHES_THE_MACHINE = re.compile(
    r"open|Path|subprocess\..*|os\.(listdir|scandir|l?stat|walk|getcwd|readlink)"
    r"|os\.path\.(l?exists|isdir|isfile|islink|realpath|abspath|expanduser)"
)


@pytest.mark.parametrize("layer", ["syntax", "hosts", "rules"])
def test_the_core_reads_through_the_snapshot_alone(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        if not path.relative_to(PACKAGE).as_posix().startswith(MAY_TOUCH_THE_MACHINE):
            nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            called = [ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)]
            assert not [*filter(TOUCHES_THE_MACHINE.fullmatch, called)], path
