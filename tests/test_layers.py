"""The shape that docs/architecture.md describes. Imports in functions and for type checking count too."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "server/agents_lsp"
LAYERS = ("syntax", "workspace", "model", "hosts", "analysis", "pi_tools", "rules", "live", "lsp", "cli")
TREES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text(encoding="utf-8")
    )
    for path in sorted(PACKAGE.rglob("*.py"))
    if path.parent != PACKAGE
}
# The modules, or packages, that may import the Pi tooling.
PI_SEAMS = (
    *("pi_tools", "hosts.pi.host", "rules.engine", "rules.bundles", "lsp.features.bundles"),
    "lsp.features.tool_names",
    *("live.pi", "cli.live", "cli.pi_runtime"),
)


def imported_names(module):
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports_of(module):
    ours = (name.removeprefix("agents_lsp.") for name in imported_names(module) if "agents_lsp." in name)
    return {name if name in TREES else name.rpartition(".")[0] for name in ours} & TREES.keys()


def is_in(module, *packages):
    return any(module == each or module.startswith(each + ".") for each in packages)


def layer_of(module):
    return LAYERS.index(module.partition(".")[0])


def test_there_is_no_import_cycle():
    graph = {module: imports_of(module) for module in TREES}
    assert "hosts.claude.loading" in graph["hosts.claude.host"]
    graphlib.TopologicalSorter(graph).prepare()


def test_imports_point_down_the_layers():
    upward = {
        (module, other.partition(".")[0])
        for module in TREES
        for other in imports_of(module)
        if layer_of(other) > layer_of(module)
    }
    assert upward == {("hosts.pi.host", "pi_tools")}


def test_only_its_seams_import_the_pi_tooling():
    users = {module for module in TREES if any(is_in(other, "pi_tools") for other in imports_of(module))}
    assert {module for module in users if not is_in(module, *PI_SEAMS)} == set()
    assert [seam for seam in PI_SEAMS if not any(is_in(module, seam) for module in users)] == []


@pytest.mark.parametrize(
    ("imported", "allowed"),
    [
        (("pygls", "lsprotocol"), ("lsp",)),
        (("agents_lsp.lsp",), ("lsp",)),
        (("agents_lsp.live",), ("live", "lsp", "cli")),
        (("agents_lsp.syntax.tokens",), ("model", "analysis", "pi_tools.maps", "rules.files.over_budget")),
    ],
)
def test_some_imports_stay_in_their_place(imported, allowed):
    users = {module for module in TREES if any(is_in(name, *imported) for name in imported_names(module))}
    assert users
    assert {module for module in users if not is_in(module, *allowed)} == set()


@pytest.mark.parametrize(
    "arguments",
    [("check",), ("render", "--host", "pi"), ("render", "--host", "claude", "--for", "a/x.ts")],
    ids=" ".join,
)
def test_a_repository_without_pi_extras_loads_no_pi_tooling(repo, arguments):
    repo.lay_out(
        "--- AGENTS.md\n@a.md\n--- a.md\nA\n--- CLAUDE.md\n@AGENTS.md\n--- .pi/settings.json\n{}",
        "--- .pi/skills/s/SKILL.md\n---\ndescription: d\n---\n",
    )
    imported = repo.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "agents_lsp.hosts.base" in imported
    assert "pi_tools" not in imported


# What only a shell calls: opening a repository, and writing a map.
MAY_TOUCH_THE_MACHINE = ("analysis.discovery", "hosts.registry", "pi_tools.maps.init")
TOUCHES_THE_MACHINE = re.compile(
    r"open|Path|subprocess\..*|os\.(listdir|scandir|l?stat|walk|getcwd|readlink)"
    r"|os\.path\.(l?exists|isdir|isfile|islink|realpath|abspath|expanduser)"
)


@pytest.mark.parametrize("layer", ["syntax", "model", "hosts", "analysis", "pi_tools", "rules"])
def test_the_core_reads_through_the_snapshot_alone(layer):
    for module, tree in TREES.items():
        if is_in(module, layer) and module not in MAY_TOUCH_THE_MACHINE:
            called = [ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)]
            assert not [*filter(TOUCHES_THE_MACHINE.fullmatch, called)], module
