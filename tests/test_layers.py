import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "server/agents_lsp"
RANKS = {"syntax": 0, "workspace": 1, "hosts": 2, "rules": 3, "lsp": 4, "cli": 4}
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
