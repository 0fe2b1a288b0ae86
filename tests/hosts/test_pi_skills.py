"""Skills, trust and packages in `render`. tests/e2e compares the same rules with real Pi."""

import json

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.pi.wording import placeholders
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot
from systems import IS_WINDOWS

SKILL = "---\ndescription: Helps\n---\n"
FILE = ".pi/skills/a/SKILL.md"
USER_SETTINGS = "~/.pi/agent/settings.json"
TRUST = "~/.pi/agent/trust.json"


def render(repo, files, reach=Reach.MACHINE, installed=None, **environ):
    for name, content in files.items():
        repo.write(name, content if isinstance(content, str) else json.dumps(content))
    snap = Snapshot(str(repo.root), Inputs(environ, str(repo.home), installed=installed), reach)
    return render_prompt(snap, str(repo.root), "pi", RenderOptions(model="p/m"))


def skills(repo, prompt):
    return [repo.snapshot().label(part.path) for part in prompt.parts if part.kind == "skill"]


def mentioning(word, sentences):
    return [each for each in sentences if word in each]


def test_a_skill_is_an_escaped_segment_with_its_path(repo):
    prompt = render(repo, {FILE: "\ufeff---\r\ndescription: >\r\n  <a> &\r\n  'b'\r\n---\r\n"})
    (part,) = (part for part in prompt.parts if part.kind == "skill")
    assert part.path == str(repo.path(FILE))
    assert "<name>a</name>\n    <description>&lt;a&gt; &amp; &apos;b&apos;\n</description>" in part.text


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({FILE: "# Title"}, "does not start with frontmatter"),
        ({FILE: "---\ndescription: Use when: asked\n---"}, "not valid YAML"),
        ({FILE: "---\ndescription: a\ndescription: b\n---"}, "duplicate"),
        ({FILE: "---\ndescription: 12\n---"}, "no text under `description`"),
        ({FILE: "---\n" + "- " * 50_000 + "x\n---"}, "nested too deeply"),
        ({FILE: "---\ndescription: a\ndisable-model-invocation: true\n---"}, "hides it"),
        ({".pi/skills/0/SKILL.md": "---\nname: a\ndescription: First\n---"}, "already taken the name `a`"),
        ({".pi/skills/.gitignore": "a"}, "ignore file"),
        ({".pi/settings.json": {"skills": ["!a"]}}, "pattern in the settings"),
        ({".pi/settings.json": {"defaultTools": ["ls"]}}, "`read` or `bash`"),
        ({USER_SETTINGS: {"defaultProjectTrust": "never"}}, "not trusted"),
    ],
)
def test_a_skill_that_the_model_does_not_get_is_skipped_with_the_reason(repo, files, reason):
    prompt = render(repo, {FILE: SKILL, **files})
    (skip,) = prompt.skipped
    assert skip.path == str(repo.path(FILE)) and reason in skip.reason
    assert FILE not in skills(repo, prompt)


def test_repo_only_leaves_out_the_users_skills(repo):
    files = {FILE: SKILL, "~/.agents/skills/b/SKILL.md": SKILL}
    assert skills(repo, render(repo, files)) == list(files)
    assert skills(repo, render(repo, files, Reach.REPOSITORY)) == [FILE]


def test_undecided_trust_gets_a_note_only_where_it_matters(repo):
    assert not render(repo, {"AGENTS.md": "Needs no trust"}).notes
    undecided = render(repo, {FILE: SKILL})
    assert mentioning("trusted", undecided.notes) and not mentioning("trusted", undecided.inexact_reasons)
    assert not render(repo, {TRUST: {str(repo.root): True}}).notes


def test_files_that_pi_cannot_parse_are_named(repo):
    assert not render(repo, {USER_SETTINGS: "{ }"}).notes
    prompt = render(repo, {USER_SETTINGS: '{"theme": "dark",}', TRUST: {"/": "yes"}})
    assert mentioning(USER_SETTINGS, prompt.notes) and mentioning(TRUST, prompt.inexact_reasons)


@pytest.mark.parametrize(
    ("source", "is_there"),
    [("npm:x", True), ("npm:x@^1.1", True), ("npm:x@next", True), ("npm:x@2", False), ("npm:y", False)],
)
def test_a_package_that_pi_has_yet_to_install_is_a_doubt(repo, source, is_there):
    folder = "~/.pi/agent/npm/node_modules/x"
    files = {f"{folder}/package.json": {"version": "1.2.0"}, f"{folder}/skills/a/SKILL.md": SKILL}
    prompt = render(repo, {**files, USER_SETTINGS: {"packages": [source]}})
    assert bool(skills(repo, prompt)) == is_there
    assert len(mentioning(source, prompt.inexact_reasons)) == (not is_there)


def test_a_global_package_is_found_beside_node_and_doubted_if_npm_may_look_elsewhere(repo):
    node, modules = ("node.exe", "node_modules") if IS_WINDOWS else ("bin/node", "lib/node_modules")
    folder, path = f"~/node/{modules}/x", str(repo.path(f"~/node/{node}").parent)
    files = {f"{folder}/package.json": {"version": "1.0.0"}, f"{folder}/skills/a/SKILL.md": SKILL}
    prompt = render(repo, {**files, f"~/node/{node}": "", USER_SETTINGS: {"packages": ["npm:x"]}}, PATH=path)
    assert skills(repo, prompt) == [f"{folder}/skills/a/SKILL.md"] and not mentioning(
        "npm:x", prompt.inexact_reasons
    )
    assert mentioning("npm:x", render(repo, {"~/.npmrc": ""}, PATH=path).inexact_reasons)


@pytest.mark.parametrize(
    ("files", "since"),
    [
        ({USER_SETTINGS: {"defaultTools": ["+ls"]}}, (0, 99, 0)),
        ({USER_SETTINGS: {"skills": ["!~/a"]}}, (1, 2, 0)),
        ({".pi/settings.json": {"packages": ["../kit"]}, "kit/package.json": {"pi": {}}}, (1, 5, 0)),
    ],
)
def test_an_older_pi_is_doubted_only_where_it_differs(repo, files, since):
    def inexact_reasons(files, release):
        wording = placeholders("this is a test")._replace(release=release)
        return mentioning("older than", render(repo, files, installed=wording).inexact_reasons)

    assert not inexact_reasons({FILE: SKILL}, (0, 87, 1))
    assert inexact_reasons(files, (0, 87, 1)) and not inexact_reasons(files, since)
