"""The manual's sample output is real, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from agents_lsp.syntax.headings import headings_in

CHECKOUT = Path(__file__).parents[1]
PAGES = [
    page for glob in ("*.md", "docs/*.md", "editors/*/README.md") for page in sorted(CHECKOUT.glob(glob))
]


def text_of(name):
    return (CHECKOUT / name).read_text(encoding="utf-8")


@pytest.fixture
def team(repo):
    shutil.copytree(CHECKOUT / "examples/team", repo.root, dirs_exist_ok=True)
    return repo


def test_the_readme_shows_what_the_command_prints(team):
    ((command, shown),) = re.findall(r"```console\n\$ agents-lsp (.+)\n([\s\S]+?)```", text_of("README.md"))
    assert team.run(*shlex.split(command)).stdout.splitlines() == shown.splitlines()


def test_the_demo_shows_a_skill_a_scoped_rule_and_the_comparison(team):
    steps = re.findall(r"\$\(call demo_step,.+,(.+)\)", text_of("Makefile"))
    checked, rendered, compared = runs = [team.run(*shlex.split(step)) for step in steps]
    assert [each.returncode for each in runs] == [0, 0, 0]
    assert re.findall(r"warning\[(.+?)\]", checked.stdout) == ["lost-scope", "missing-ref"]
    assert "Amounts are whole cents" in rendered.stdout and "- release: " in rendered.stdout
    assert "Gemini CLI gets none of AGENTS.md" in compared.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(CHECKOUT).as_posix())
def test_links_lead_to_a_file_and_a_heading(page):
    dead = []
    for link in re.findall(r"\]\((?!https?:)(.+?)\)", re.sub(r"(`+).+?\1", "", prose_of(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            dead.append(link)
    assert dead == []


def prose_of(page):
    return re.sub(r"^(```+).*?^\1$", "", text_of(page), flags=re.M | re.S)


def anchors_of(page):
    return [heading.anchor for heading in headings_in(text_of(page))]
