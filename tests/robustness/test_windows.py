"""Where Windows differs. Each test runs everywhere, and says what holds on which system."""

import json
import os
import queue
import runpy
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agents_lsp.hosts.pi.resources.sources import locate_package
from agents_lsp.hosts.pi.settings import agent_folder, is_trusted
from agents_lsp.live.copy import Copy
from agents_lsp.live.layout import fill
from agents_lsp.live.render import agent_of
from agents_lsp.workspace import listener, paths, watcher
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.names import HOST_IDS
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot
from agents_lsp.workspace.storage import leads_to_other_share
from lsp.test_rename import will_move
from repository import PI_EXPANDS
from robustness.trapped import set_traps
from systems import IS_WINDOWS

SHARE = "//host.invalid/share"
BACKWARDS = SHARE.replace("/", "\\")
REFS = (
    f"@{SHARE}/x.md\n\n@{BACKWARDS}\\x.md @{SHARE}/d/ @//?/UNC{SHARE[1:]}/x.md\n\n"
    f"[a]({SHARE}/x.md) [b](file:{SHARE}/x.md) `{SHARE}/x.md` @{{{SHARE}/x.md}} {{file:{SHARE}/x.md}}\n"
)
PLACES = [f"{SHARE}/a", f"{SHARE}/*.md", f"{BACKWARDS}\\b.ts", f"file://{SHARE}/c"]
PI_LISTS = dict.fromkeys(("extensions", "skills", "prompts", "packages"), PLACES)
SETTINGS = {
    ".pi/settings.json": PI_LISTS,
    "package.json": {"pi": PI_LISTS, "workspaces": PLACES},
    ".gemini/settings.json": {"context": {"fileName": ["GEMINI.md", *PLACES], "includeDirectories": PLACES}},
    ".claude/settings.json": {"claudeMdExcludes": PLACES, "autoMemoryDirectory": PLACES[0]},
    ".github/copilot/settings.json": {"skillDirectories": PLACES},
    "opencode.json": {"instructions": PLACES, "skills": {"paths": PLACES}},
}


@pytest.fixture
def trapped(repo):
    """The command, in a repository that names a share wherever it can. No call may be aimed at that."""
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"):
        repo.write(name, REFS)
    for name in (".claude/skills/s/SKILL.md", ".claude/commands/c.md", ".cursor/rules/r.mdc"):
        repo.write(name, f"---\nname: s\ndescription: D\nalwaysApply: true\n---\n{REFS}")
    for name, value in SETTINGS.items():
        repo.write(name, json.dumps(value))
    repo.write(
        ".codex/config.toml",
        f'model_instructions_file = "{SHARE}/x.md"\nagents.a.config_file = "{SHARE}/a.toml"\n',
    )
    repo.write("~/.codex/config.toml", f"[projects.'{repo.root}']\ntrust_level = 'trusted'\n")
    repo.write(".agents-lsp.toml", f'hosts = {json.dumps([*HOST_IDS])}\npi.refs = "all"\n')
    repo.write("config/prompt/tools.jsonc", "{}")
    repo.write(".pi/extensions/e.ts", f'import "{SHARE}/e.ts";\nexport default () => {{}};\n')
    repo.write(".git", f"gitdir: {SHARE}/git\n")
    log = repo.write("../touched", "")
    yield sys.executable, str(Path(__file__).with_name("trapped.py")), str(log)
    assert log.read_text() == ""


def run(repo, command, *arguments):
    # Without git, which would follow the `.git` file by itself.
    env = {**repo.environ(), "PATH": ""}
    done = subprocess.run([*command, *arguments], cwd=repo.root, env=env, capture_output=True, timeout=120)
    assert done.returncode in (0, 1), done.stderr.decode()
    return done.stdout.decode()


def test_no_command_touches_a_network_path(repo, trapped):
    findings = json.loads(run(repo, trapped, "check", "--fix", "--format", "json"))["findings"]
    assert ("AGENTS.md", 1, "unportable-ref") in [
        (each["path"], each["line"], each["rule"]) for each in findings
    ]
    run(repo, trapped, "compare")
    for host in HOST_IDS:
        prompt = json.loads(run(repo, trapped, "render", "--host", host, "--for", "a.py", "--format", "json"))
        if host in ("pi", "claude"):
            assert any("on another machine" in note for note in prompt["notes"]) == IS_WINDOWS


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode", "copilot"])
def test_no_copy_for_a_live_run_touches_a_network_path(repo, trapped, monkeypatch, host):
    set_traps(trapped[-1], monkeypatch.setattr)
    agent, snap = agent_of(host), repo.snapshot(Reach.MACHINE)
    copy = Copy(snap, snap.root, str(repo.root.parent / "copy"), agent.defuse)
    fill(copy, agent.host.load(snap, snap.root), (), (), with_empty_files=agent.shows_folders)
    with suppress(RefusalError):
        agent.guard(copy)
    texts = [Path(copy.moved(each)).read_text() for each in copy.texts]
    assert texts and not (IS_WINDOWS and any(f"@{SHARE}" in text for text in texts))


async def test_no_request_touches_a_network_path(repo, trapped, start, monkeypatch):
    monkeypatch.setenv("PATH", "")
    editor = await start(command=(*trapped, "serve", "--stdio"))
    editor.open("CLAUDE.md")
    assert "host.invalid" in await editor.hover_text("CLAUDE.md", 0, 5)
    document, position = editor.document("CLAUDE.md"), types.Position(0, len(SHARE) + 2)
    requests = {
        "definition": types.DefinitionParams(document, position),
        "completion": types.CompletionParams(document, position),
        "references": types.ReferenceParams(types.ReferenceContext(True), document, position),
        "documentLink": types.DocumentLinkParams(document),
        "codeLens": types.CodeLensParams(document),
        "inlayHint": types.InlayHintParams(document, types.Range(position, types.Position(5, 0))),
    }
    for method, params in requests.items():
        await editor.request(f"textDocument/{method}", params)
    await will_move(editor, {"GEMINI.md": "docs/GEMINI.md"})
    editor.client.messages.clear()
    with pytest.raises(JsonRpcException):
        await editor.request("textDocument/rename", types.RenameParams(document, position, "b.md"))


def test_only_the_share_of_the_repository_or_the_home_is_our_own():
    own = (r"\\wsl$\Debian\proj", r"C:\Users\me")
    assert not paths.is_other_share(r"\\WSL$\debian\lib\a.md", *own)
    for other in (r"\\wsl$\Other\a.md", r"\\host\Debian\a.md", r"\\.\pipe\x", r"\??\UNC\host\share"):
        assert paths.is_other_share(other, *own) == IS_WINDOWS


def test_links_to_a_share_are_read_and_not_followed(repo, monkeypatch):
    links = {"a": "b", "b": rf"\\?\UNC{BACKWARDS[1:]}", "near": rf"\\?\{repo.root}\docs", "loop": "loop"}
    links = {str(repo.path(name)): target for name, target in links.items()}
    monkeypatch.setattr(os.path, "islink", links.__contains__)
    monkeypatch.setattr(os, "readlink", links.get)
    found = [
        name
        for name in ("a/x.md", "near/x.md", "loop/x.md", "x.md")
        if leads_to_other_share(str(repo.path(name)), str(repo.root), str(repo.home))
    ]
    assert found == (["a/x.md"] if IS_WINDOWS else [])


def test_pi_folds_the_case_of_trusted_folders_on_windows(repo):
    def trusts(decisions):
        repo.write("~/.pi/agent/trust.json", json.dumps(decisions))
        return is_trusted(repo.snapshot(Reach.MACHINE), str(repo.root / "sub"))

    assert trusts({str(repo.root).swapcase(): False}) != IS_WINDOWS
    assert not trusts({repo.root.as_posix() + "/": False})
    assert not trusts({str(repo.root).swapcase(): None, str(repo.root): False, f"{repo.root}/": True})


@pytest.mark.parametrize("spelled", ["/c/kit", "/mnt/c/kit", "/cygdrive/C/kit/"])
def test_pi_takes_a_shells_drives_on_windows(repo, spelled):
    snap = Snapshot(str(repo.root), Inputs({"PI_CODING_AGENT_DIR": spelled}, str(repo.home)))
    expected = r"C:\kit" if IS_WINDOWS else spelled.rstrip("/")
    assert agent_folder(snap) == locate_package(snap, snap.root, spelled).path == expected
    assert locate_package(snap, snap.root, "/cd/kit").path == repo.root.drive + os.path.normpath("/cd/kit")
    assert (locate_package(snap, snap.root, "~\\kit").path == str(repo.home / "kit")) == IS_WINDOWS


async def test_rename_refuses_what_windows_forbids(repo, start):
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n@a.md\n--- a.md\n")
    editor = await start()
    forbidden = ["a:b.md", "a?.md", "a<b.md", "a|b.md", "CON.md", "nul/a.md", "d./a.md", "com1.x.md"]
    refused = []
    for name in (*forbidden, "console.md", "./d/../b.md", repo.path("b.md").as_posix()):
        params = types.RenameParams(editor.document("AGENTS.md"), types.Position(0, 2), name)
        try:
            await editor.request("textDocument/rename", params)
        except JsonRpcException as refusal:
            refused += [name] * ("Windows does not allow" in refusal.message)
    assert refused == (forbidden if IS_WINDOWS else [])


def test_a_reader_that_ends_early_is_no_error(repo):
    repo.write("CLAUDE.md", "Keep it small.\n" * 20_000)
    command, pipe = [sys.executable, "-m", "agents_lsp", "render"], subprocess.PIPE
    with subprocess.Popen(command, cwd=repo.root, env=repo.environ(), stdout=pipe, stderr=pipe) as render:
        render.stdout.close()
        assert (render.stderr.read(), render.wait()) == (b"", 141)


def test_on_windows_one_watch_covers_a_repository(repo, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        listening = runpy.run_path(listener.__file__)["listening"]
    watches, changes = queue.SimpleQueue(), queue.SimpleQueue()
    monkeypatch.setattr(watcher, "listening", lambda *given: watches.put(given[0]) or listening(*given))
    monkeypatch.setattr(watcher, "IS_RECURSIVE", True)
    monkeypatch.setattr(watcher, "_POLL_SECONDS", 0.02)
    repo.lay_out("--- a/b/\n--- a/ignored/\n")
    folders = {str(repo.path(name)) for name in (".", "a", "a/b", "~/")}
    seen = set()

    def wait_for(path):
        while str(path) not in seen:
            seen.update(changes.get(timeout=20))

    watching = watcher.Watcher(changes.put, pytest.fail)
    try:
        watching.watch(folders, [str(repo.root), str(repo.path("a"))])
        assert (watches.get(timeout=20) or watches.get(timeout=20)) == [str(repo.root)]
        wait_for(repo.write("~/polled.md", ""))
        ignored = repo.write("a/ignored/x.md", "")
        wait_for(repo.write("a/b/x.md", ""))
        wait_for(repo.path("a").rename(repo.path("moved")))
        assert str(ignored) not in seen
    finally:
        watching.close()
