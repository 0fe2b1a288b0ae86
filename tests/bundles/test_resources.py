import json

import pytest

from agents_lsp.hosts.pi.resources.model import Presence, ResourceType
from agents_lsp.hosts.pi.resources.resolve import resources
from agents_lsp.hosts.pi.resources.scan import package_resources
from agents_lsp.workspace.snapshot import Reach


def create(repo, names):
    for name in names.split():
        repo.write(name, "")


def started(repo, wanted=ResourceType.EXTENSIONS):
    snap = repo.snapshot(Reach.MACHINE)
    return " ".join(snap.label(each.path) for each in resources(snap, snap.root, wanted))


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        ({"extensions": ["src/b.ts", "./src/a.ts"]}, "src/b.ts src/a.ts"),
        ({"extensions": ["src"]}, "src/a.ts src/b.ts src/deep/index.ts"),
        ({"extensions": ["src/**/*.ts", "!index.ts"]}, "src/a.ts src/b.ts src/deep/util.ts"),
        ({"extensions": ["src/*.ts", "!*.ts", "+./src/b.ts"]}, "src/b.ts"),
        ({"extensions": ["src/{a,b}.t?", "-src/a.ts", "+src/a.ts"]}, "src/b.ts"),
        ({"skills": []}, ""),
        ({"image": "x.png"}, "index.ts"),
    ],
)
def test_a_manifest(repo, manifest, expected):
    create(repo, "index.ts src/b.ts src/a.ts src/.c.ts src/d.mjs src/deep/index.ts src/deep/util.ts")
    repo.write("package.json", json.dumps({"pi": manifest}))
    snap = repo.snapshot()
    found = package_resources(snap, snap.root, ResourceType.EXTENSIONS)
    assert " ".join(snap.label(each.path) for each in found) == expected


def test_the_order_of_a_start(repo):
    create(repo, "own.ts .pi/extensions/a.ts .pi/extensions/off.ts .pi/extensions/draft.ts ~/user.ts")
    create(repo, "pkg/index.ts pkg/extensions/p.ts pkg/extensions/q.ts ~/.pi/agent/extensions/u.ts")
    create(repo, "~/.pi/agent/npm/node_modules/@a/b/index.js ~/.pi/agent/git/example.com/o/r/index.ts")
    repo.lay_out("""
        --- ~/.pi/agent/npm/node_modules/@a/b/package.json
        { "version": "1.0.0" }
        --- .pi/extensions/.ignore
        draft.*
        --- .pi/settings.json
        { "extensions": ["../own.ts", "-extensions/off.ts"],
          "packages": [{ "source": "../pkg", "extensions": ["!q.ts"] }] }
        --- ~/.pi/agent/settings.json
        { "extensions": ["~/user.ts"], "packages": ["npm:@a/b", "git:git@example.com:o/r.git@v1"] }
    """)
    assert started(repo) == (
        "own.ts .pi/extensions/a.ts ~/user.ts ~/.pi/agent/extensions/u.ts pkg/extensions/p.ts "
        "~/.pi/agent/npm/node_modules/@a/b/index.js ~/.pi/agent/git/example.com/o/r/index.ts"
    )


def test_skills(repo):
    create(
        repo, ".git/HEAD .pi/skills/loose.md .pi/skills/a/SKILL.md .pi/skills/a/b/SKILL.md .pi/skills/c/no.md"
    )
    create(repo, ".agents/skills/no.md .agents/skills/d/loose.md ~/.agents/skills/e/SKILL.md")
    repo.lay_out("--- .pi/skills/c/loop -> ..")
    assert started(repo, ResourceType.SKILLS) == (
        ".pi/skills/a/SKILL.md .pi/skills/loose.md .agents/skills/d/loose.md ~/.agents/skills/e/SKILL.md"
    )


def test_what_is_out_of_reach_is_not_missing(repo):
    entries = ["gone.ts", "node_modules/x/index.ts", "node_modules/y/*.ts", "../far.ts"]
    text = json.dumps({"pi": {"extensions": entries}})
    repo.write("package.json", text)
    snap = repo.snapshot()
    found = package_resources(snap, snap.root, ResourceType.EXTENSIONS)
    assert [each.presence for each in found] == [Presence.MISSING, *[Presence.UNSEEN] * 3]
    assert [each.is_third_party for each in found] == [False, True, True, False]
    assert [json.loads(text[slice(*each.listing.span(snap))]) for each in found] == entries
