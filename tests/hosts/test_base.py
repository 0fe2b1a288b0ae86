"""A host that is nothing but a table, as docs/architecture.md shows it."""

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.base import Host
from agents_lsp.hosts.registry import HOSTS
from agents_lsp.model.locations import Location, Search
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.model.sources import SourceKind, Why
from agents_lsp.workspace.snapshot import Reach


class Acme(Host):
    id = "acme"
    title = "Acme"
    folder_name = ".acme"
    traces = ("ACME.md", ".acme")
    locations = (
        Location(SourceKind.INSTRUCTIONS, ("ACME.md", "AGENTS.md"), Search.PROJECT, ("ACME.md",), True, True),
        Location(SourceKind.RULE, (".acme/rules/**/*.md",), Search.START),
    )


def test_a_table_is_enough_for_a_prompt(repo, monkeypatch):
    monkeypatch.setitem(HOSTS, "acme", Acme())
    names = ("~/.acme/ACME.md", "ACME.md", ".acme/rules/deep/r.md", "a/AGENTS.md")
    for name in (*names, "AGENTS.md", "b/ACME.md"):
        repo.write(name, "Text.")
    snap, options = repo.snapshot(Reach.MACHINE), RenderOptions(read_files=(str(repo.path("a/x.py")),))
    prompt = render_prompt(snap, str(repo.root), "acme", options)
    assert tuple(snap.label(part.path) for part in prompt.parts if part.path) == names
    skipped = {snap.label(skip.path): skip.why for skip in prompt.skipped}
    assert skipped == {"AGENTS.md": Why.SHADOWED, "b/ACME.md": Why.DEFERRED}
