"""The editors' clients have their own lists of files. These must keep up with the hosts."""

import json
import re
from pathlib import Path, PurePosixPath

import pytest

from agents_lsp.hosts.registry import HOSTS
from agents_lsp.syntax.globs import PatternList, expand_braces

EDITORS = Path(__file__).parent.parent / "editors"
each_host = pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)


def strings(file, opening):
    """Those of the list that follows `opening` in a client's source."""
    body = (EDITORS / file).read_text(encoding="utf-8").partition(opening)[2]
    return re.findall(r'^  "(.+)",$', re.split(r"^[]}]", body, flags=re.M)[0], re.M)


def unmatched(globs, names):
    patterns = PatternList(line for glob in globs for line in expand_braces(glob))
    return [name for name in names if not patterns.decide(name.split("/"), is_folder=False)]


def files_of(host):
    """An example of each file that it looks for in a project."""
    names = [name for location in (*host.locations, *host.definitions) for name in location.names]
    names += [f"{host.folder_name}/{name}" for name in host.settings_format.names]
    return [re.sub(r"\*+", "x", name) for name in (*names, *host.settings_format.project_names)]


def signs_of(host):
    """Its files, and its traces that are no folder of these. A `package.json` counts only for its keys."""
    names = files_of(host)
    traces = (each for each in host.traces if not any(name.startswith(f"{each}/") for name in names))
    return [*names, *(each for each in traces if each != "package.json")]


def activating_globs():
    events = json.loads((EDITORS / "vscode/package.json").read_bytes())["activationEvents"]
    return [each.partition(":")[2] for each in events if each.startswith("workspaceContains:")]


@each_host
def test_vscode_starts_for_any_file_of_a_host(host):
    assert unmatched(activating_globs(), signs_of(host)) == []


@each_host
def test_vscode_sends_every_file_of_a_host(host):
    assert unmatched(strings("vscode/src/documents.ts", "const DOCUMENTS = ["), files_of(host)) == []


@each_host
def test_neovim_starts_for_any_file_of_a_host(host):
    signs = {sign.lower() for sign in strings("neovim/lsp/agents_lsp.lua", "local signs = {")}
    names = (PurePosixPath(name.lower()) for name in signs_of(host))
    assert [name for name in names if signs.isdisjoint(map(str, (name, *name.parents)))] == []


def test_a_github_folder_alone_starts_neither():
    assert unmatched(activating_globs(), [".github/workflows/ci.yml"])
    assert ".github" not in strings("neovim/lsp/agents_lsp.lua", "local signs = {")


@pytest.mark.parametrize("file", ["claude-code/.lsp.json", "opencode/opencode.json", "emacs/agents-lsp.el"])
def test_the_docs_show_a_set_up_as_it_is_shipped(file):
    page = (EDITORS.parent / "docs/clients.md").read_text(encoding="utf-8")
    without_header = re.sub(r"\A;;;.*\n\n", "", (EDITORS / file).read_text(encoding="utf-8"))
    assert without_header in re.findall(r"^```\w+\n(.*?)^```$", page, re.M | re.S)
