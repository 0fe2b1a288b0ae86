"""Tools read from source against those that real Pi listed in tools.json."""

import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from agents_lsp.pi_tools.source.extension import read_extension

RECORDED = json.loads(Path(__file__).with_name("tools.json").read_text(encoding="utf-8"))
# Their sources register these too, under conditions that the recorded starts did not meet.
CONDITIONAL = {
    "pi-prompt-template-model": {"run-prompt"},
    "pi-subagents": {"structured_output", "subagent_command", "watchdog_diff"},
}


def program(name):
    return shutil.which(name) or pytest.fail(f"`{name}` is not on the PATH; `make e2e` installs it.")


def tools_of(repo, entries):
    snap = repo.snapshot()
    return [tool for entry in entries for tool in read_extension(snap, str(repo.path(entry))).tools]


def entries_of(repo, name):
    manifest = repo.path(name) / "package.json"
    if not manifest.is_file():
        return [name]
    listed = json.loads(manifest.read_text(encoding="utf-8"))["pi"]["extensions"]
    return [str(Path(name, entry)) for entry in listed]


def test_pis_examples(repo):
    folders = (each / "examples/extensions" for each in Path(program("pi")).resolve().parents)
    shutil.copytree(next(filter(Path.is_dir, folders)), repo.root, dirs_exist_ok=True)
    # The record has this example twice, and Pi found its tool only when given the file.
    expected = {name: sorted(tools) for name, tools in RECORDED["examples"].items() if name != "subagent"}
    found = {
        name: sorted({tool.name for tool in tools_of(repo, entries_of(repo, name))}) for name in expected
    }
    assert found == expected
    assert sum(map(len, found.values())) == 31


@pytest.mark.parametrize("package", RECORDED["packages"])
def test_published_packages(repo, tmp_path, package):
    subprocess.run(
        [program("npm"), "pack", "--ignore-scripts", "--silent", package], cwd=tmp_path, check=True
    )
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            repo.write(member.name.partition("/")[2], archive.extractfile(member).read())
    tools = tools_of(repo, entries_of(repo, "."))
    real, conditional = set(RECORDED["packages"][package]), CONDITIONAL.get(package.split("@")[0], set())
    assert {tool.name for tool in tools} == real | conditional
    assert {tool.name for tool in tools if tool.is_certain} <= real
