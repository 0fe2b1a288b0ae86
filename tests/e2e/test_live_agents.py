"""`--live` with each real agent. What its guards stop is tested in a file of its own."""

import json
import shlex

import pytest

from conformance.agents import program, version
from e2e.live_agents import CREDENTIAL, render, run, text_of

OWN_FILES = {
    "claude": ("CLAUDE.md", ".claude/skills", "~/.claude/CLAUDE.md"),
    "codex": ("AGENTS.md", ".agents/skills", "~/.codex/AGENTS.md"),
    "gemini": ("GEMINI.md", ".gemini/skills", "~/.gemini/GEMINI.md"),
    "opencode": ("AGENTS.md", ".opencode/skills", "~/.config/opencode/AGENTS.md"),
    "copilot": ("AGENTS.md", ".github/skills", "~/.copilot/copilot-instructions.md"),
}
every_agent = pytest.mark.parametrize("host", OWN_FILES)


def lay_out(repo, host):
    name, skills, at_home = OWN_FILES[host]
    repo.git("init")
    repo.write(name, 'Keep a < b & "c" true in Größe.\nRead @.env and @docs/style.md first.\n')
    repo.write("docs/style.md", "Write short sentences.\n")
    repo.write(".env", f"TOKEN={CREDENTIAL}\n")
    repo.write(f"app/{name}", "The app has rules of its own.\n")
    repo.write(
        f"{skills}/ship/SKILL.md", "---\nname: ship\ndescription: Ships a release\n---\nTag it, then push.\n"
    )
    repo.write(at_home, "I like brief answers.\n")
    return name, f"{skills}/ship/SKILL.md", at_home


@every_agent
def test_the_whole_request_is_shown_and_nothing_drifts(repo, host):
    name, skill, at_home = lay_out(repo, host)
    shown = render(
        repo, host, env={"SOME_API_KEY": CREDENTIAL, "HTTPS_PROXY": f"http://u:{CREDENTIAL}@127.0.0.1:9"}
    )
    assert (shown["drift"], shown["agent_version"]) == ([], version(host))
    assert "true in Größe" in text_of(repo, shown, name)
    assert "ship" in text_of(repo, shown, skill)
    assert text_of(repo, shown, at_home) == "I like brief answers."
    assert "Tag it" not in shown["text"] and "rules of its own" not in shown["text"]
    assert len(shown["tools"]) > 3 and all(each["description"] in shown["text"] for each in shown["tools"])
    shares = shown["shares"]
    assert min(shares["agent"], shares["tools"]) > 1000 > shares["repository"] > shares["outside"] > 0
    assert str(repo.root) in shown["text"] and "agents-lsp-" not in shown["text"].replace(
        str(repo.root.parent), ""
    )


@every_agent
def test_a_read_and_an_invoked_skill_add_their_text(repo, host):
    name, skill, _ = lay_out(repo, host)
    shown = render(repo, host, "--for", "app/new.ts", "--invoke", "ship")
    assert shown["drift"] == []
    assert "Tag it, then push." in text_of(repo, shown, skill)
    assert ("rules of its own" in text_of(repo, shown, f"app/{name}")) == (host != "codex")


@every_agent
def test_an_agent_that_drops_a_file_drifts(repo, host):
    name, _, _ = lay_out(repo, host)
    script = f'#!/bin/sh\nrm -f {name}\nexec {shlex.quote(str(program(host)))} "$@"\n'
    repo.write(f"../bin/{host}", script).chmod(0o755)
    done = run(repo, "check", "--live", "--host", host, "--format", "json", hosts=[host])
    found = {
        each["path"]: each["message"]
        for each in json.loads(done.stdout)["findings"]
        if each["rule"] == "model-drift"
    }
    assert f"{version(host)} did not send this file" in found[name]
    assert found.keys() <= {name, ".env", "docs/style.md"}
    assert repo.path(name).exists()
