"""The promises of docs/safety.md that span commands. scripts/guards.toml names the tests of all of them."""

import errno
import json
import os
import select
import subprocess
import sys

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agents_lsp.live import process
from agents_lsp.live.pi import probe
from agents_lsp.lsp.markup import Markup
from agents_lsp.rules import engine
from agents_lsp.rules.report import check
from agents_lsp.workspace.limits import FILE_BYTES, RefusalError
from agents_lsp.workspace.writing import write_atomically
from lsp.harness import Editor
from repository import PI_EXPANDS
from systems import needs_scripts

HOSTS = ("pi", "claude", "codex", "gemini")
ALL_HOSTS = f'--- .agents-lsp.toml\nhosts = {json.dumps(HOSTS)}\npi.refs = "all"\n'
ENTRIES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
STATIC = (("check",), ("check", "--fix"), ("render",), ("diff", "HEAD"))
AUDITED = """
import json, os, runpy, shlex, sys
log = os.open(sys.argv.pop(1), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
def record(event, values):
    if event in ("open", "subprocess.Popen", "os.system", "os.exec") or event.startswith("socket."):
        # On Windows a program is named only in its command line.
        is_line = event == "subprocess.Popen" and values[0] is None
        subject = shlex.split(values[1], posix=False)[0].strip('"') if is_line else values[0]
        os.write(log, json.dumps([event, str(subject)]).encode() + b"\\n")
sys.addaudithook(record)
runpy.run_module("agents_lsp", run_name="__main__")
"""


def commit(repo, *layouts):
    repo.lay_out(*layouts).git("init")
    repo.git("add", "--force", ".")
    repo.git("commit", "-m", "first")


def audited(repo, *arguments):
    """The output, and each file opened, program started and socket used, as Python's audit hooks see them."""
    log = repo.root.parent / "audit"
    command = [sys.executable, "-c", AUDITED, log, *arguments]
    done = subprocess.run(command, cwd=repo.root, env=repo.environ(), capture_output=True, timeout=60)
    assert done.returncode in (0, 1) and b"Traceback" not in done.stderr, done.stderr
    return (done.stdout + done.stderr).decode(), [json.loads(line) for line in log.read_text().splitlines()]


def opened(events):
    return {os.path.realpath(subject) for event, subject in events if event == "open"}


def tripwire(repo, name):
    """A program that leaves a mark when it is run. Returns the mark's path."""
    mark = repo.root.parent / "ran"
    repo.write(name, f"#!/bin/sh\necho \"$0\" >> '{mark}'\nexit 1\n").chmod(0o755)
    return mark


def test_static_commands_start_only_git_and_use_no_socket(repo):
    commit(
        repo,
        ALL_HOSTS,
        """
        --- AGENTS.md
        [a](http://127.0.0.1:9/a.md) @http://127.0.0.1:9/b.md
        --- package.json
        { "pi": { "extensions": ["./tool.ts"] }, "scripts": { "prepare": "exit 1" } }
        --- config/prompt/tools.jsonc
        {}
        --- tool.ts
        export default (pi) => pi.registerTool({ name: process.env.NAME });
        """,
    )
    events = [each for arguments in STATIC for each in audited(repo, *arguments)[1] if each[0] != "open"]
    assert events
    assert all(event == "subprocess.Popen" for event, _ in events), events
    assert {os.path.basename(program).lower().removesuffix(".exe") for _, program in events} == {"git"}


@needs_scripts
@pytest.mark.parametrize("entry", ["absolute", "relative", "link"])
def test_the_workspace_supplies_no_program(repo, entry):
    commit(repo, "--- AGENTS.md\n@a.md\n--- a.md\n--- .gitignore\na.md\n")
    for name in ("git", "pi"):
        mark = tripwire(repo, f"bin/{name}")
        repo.lay_out(f"--- ../links/{name} -> ../project/bin/{name}\n")
        tripwire(repo, f"../near/{name}")
    folder = {"absolute": repo.path("bin"), "relative": "../near", "link": repo.root.parent / "links"}[entry]
    env = {"PATH": f"{folder}{os.pathsep}{repo.environ()['PATH']}"}
    assert [repo.run(*arguments, env=env).returncode for arguments in STATIC] == [0] * len(STATIC)
    assert not mark.exists()


@needs_scripts
def test_gits_config_runs_no_program(repo):
    commit(
        repo,
        "--- AGENTS.md\n@a.md\n--- a.md\nA\n--- .gitignore\na.md\n--- .gitattributes\n* filter=x diff=x\n",
    )
    mark = tripwire(repo, "hook")
    for key in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external"):
        repo.git("config", key, str(repo.path("hook")))
    repo.write("a.md", "B\n")
    assert [repo.run(*arguments).returncode for arguments in STATIC] == [0] * len(STATIC)
    assert not mark.exists()


@needs_scripts
def test_no_config_turns_a_run_live(repo):
    mark = tripwire(repo, "../bin/pi")
    env = {"PATH": str(repo.root.parent / "bin")}
    repo.lay_out('--- package.json\n{"pi": {}}\n--- config/prompt/tools.jsonc\n{}\n')
    assert repo.run("check", env=env).returncode in (0, 1)
    for setting in ("live = true", "pi.live = true", 'pi.command = "pi"'):
        repo.write(".agents-lsp.toml", setting)
        assert repo.run("check", env=env).returncode == 2
    assert not mark.exists()


@needs_scripts
def test_a_slow_pi_is_not_waited_for(repo, monkeypatch):
    pi = repo.write("../bin/pi", "#!/bin/sh\nexec /bin/sleep 10\n")
    pi.chmod(0o755)
    monkeypatch.setattr(probe, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(RefusalError, match="did not answer within"):
        probe.run_probe(str(pi), {}, {}, str(repo.root))
    pi.write_text('#!/bin/sh\n[ -n "$AGENTS_LSP_SCRATCH" ] && exec /bin/sleep 10\n')
    done = repo.run("render", "--live", env={"PATH": str(pi.parent), "AGENTS_LSP_LIVE_TIMEOUT": "0.2"})
    assert done.returncode == 2 and "within 0.2 seconds" in done.stderr


@needs_scripts
def test_a_child_that_pi_leaves_behind_is_ended(repo):
    # The pipe reads as ended once the last process that holds it is gone.
    os.mkfifo(repo.path("pipe"))
    with open(os.open(repo.path("pipe"), os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
        assert process.run(["/bin/sh", "-c", "exec > pipe; /bin/sleep 20 &"], repo.root, {}, 20).status == 0
        assert select.select([reader], [], [], 5)[0] and reader.read(1) == b""


@pytest.mark.parametrize("host", HOSTS)
def test_a_secret_is_neither_opened_nor_shown(repo, host):
    refs = "".join(f"--- {name}\n@./.env @./link.md @./keys/\n" for name in ENTRIES)
    links = (
        "--- link.md -> .env\n--- AGENTS.override.md -> .env\n"
        if host == "codex"
        else "--- link.md -> .env\n"
    )
    commit(repo, ALL_HOSTS, refs, links, "--- .env\nHIDDEN=1\n--- keys/id_rsa\nHIDDEN\n")
    repo.write(".env", "HIDDEN=2\n")
    repo.write("AGENTS.md", "Only @./link.md\n")
    for arguments in (["check"], ["render"], ["diff", "HEAD"]):
        output, events = audited(repo, *arguments, "--host", host)
        assert "HIDDEN" not in output
        assert str(repo.path(".agents-lsp.toml")) in opened(events)
        assert opened(events).isdisjoint(str(repo.path(name)) for name in (".env", "keys/id_rsa"))


def test_an_internal_error_quotes_no_text(repo, monkeypatch):
    def fail(*_):
        raise ValueError("HIDDEN")

    monkeypatch.setattr(engine, "start_in", fail)
    (failure,) = check(repo.lay_out("--- AGENTS.md\n").snapshot()).failures
    assert "ValueError" in failure.message and "HIDDEN" not in failure.message


async def test_the_servers_log_quotes_no_text(repo):
    script = (
        "import agents_lsp.lsp.main as main, agents_lsp.lsp.markup as markup\n"
        "def fail(*_): raise ValueError('HIDDEN')\n"
        "markup.Markup.content = fail\n"
        "raise SystemExit(main.run(None))"
    )
    editor = Editor(repo.lay_out("--- AGENTS.md\n@a.md\n--- a.md\n"))
    await editor.start(command=(sys.executable, "-c", script))
    try:
        with pytest.raises(JsonRpcException) as refusal:
            await editor.hover("AGENTS.md", 0, 1)
    finally:
        await editor.stop()
    for said in map(str, (refusal.value.message, editor.client.log_messages, editor.client.messages)):
        assert "ValueError" in said and "HIDDEN" not in said


@pytest.mark.parametrize("host", HOSTS)
def test_repo_only_and_diff_open_nothing_outside(repo, host):
    refs = "".join(f"--- {name}\n@~/o.md @../home/o.md @./link.md @./out/o.md\n" for name in ENTRIES)
    homes = (".pi/agent/AGENTS.md", ".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", "o.md")
    outside = {str(repo.write(f"~/{name}", "PRIVATE\n")) for name in homes}
    commit(repo, ALL_HOSTS, refs, "--- link.md -> ../home/o.md\n--- out -> ../home\n")
    for arguments in (["render", "--repo-only"], ["diff", "HEAD"]):
        output, events = audited(repo, *arguments, "--host", host)
        assert "PRIVATE" not in output and opened(events).isdisjoint(outside)
    assert opened(audited(repo, "render", "--host", host)[1]) & outside


@needs_scripts
@pytest.mark.parametrize(
    "arguments",
    [("render",), ("render", "--format", "outline"), ("diff", "HEAD"), ("check", "--fix", "--diff")],
    ids=" ".join,
)
def test_a_terminal_gets_no_escape_sequence(repo, arguments):
    import pty

    commit(repo, PI_EXPANDS, "--- AGENTS.md\nOld\n--- docs/guide.md\nGuide\n--- odd/a.md\nA\n")
    repo.write("odd/\x1b[2J.md", "B\n")
    repo.write("AGENTS.md", "\x1b[2J @docs/Guide.md @odd/\n")
    ours, theirs = pty.openpty()
    command, env = [sys.executable, "-m", "agents_lsp", *arguments], {**repo.environ(), "NO_COLOR": "1"}
    with (
        open(ours, "rb", buffering=0) as screen,
        subprocess.Popen(command, cwd=repo.root, env=env, stdout=theirs, stderr=theirs),
    ):
        os.close(theirs)
        shown = b"".join(iter(lambda: _read_terminal(screen), b""))
    assert b"\\x1b[2J" in shown and b"\x1b" not in shown


def test_a_hovers_prose_holds_no_markup():
    page = Markup([types.MarkupKind.Markdown])
    page.paragraph("![i](u) <b> *x*")
    page.items(["[a](b)"])
    assert page.content().value == "\\!\\[i\\](u) \\<b\\> \\*x\\*\n\n- \\[a\\](b)"


def _read_terminal(screen):
    try:
        return screen.read(65536)
    except OSError:  # Linux's way to say that the other end is closed.
        return b""


def test_a_write_that_fails_leaves_the_old_text_and_no_draft(repo, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left")

    path = repo.write("AGENTS.md", "Old\n")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(RefusalError, match="No space left"):
        write_atomically(str(path), "New\n")
    assert path.read_bytes() == b"Old\n" and os.listdir(repo.root) == ["AGENTS.md"]


@needs_scripts
def test_a_fix_keeps_line_ends_bom_mode_and_link(repo):
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md -> real.md\n--- guide.md\nGuide\n")
    real = repo.write("real.md", b"\xef\xbb\xbfOne\r\n@Guide.md\nThree\r\n")
    real.chmod(0o751)
    with real.open("rb") as reader:
        repo.run("check", "--fix")
        assert b"@Guide.md" in reader.read(), "written in place, so a reader could see half"
    assert real.read_bytes() == b"\xef\xbb\xbfOne\r\n@guide.md\nThree\r\n"
    assert real.stat().st_mode & 0o777 == 0o751 and repo.path("AGENTS.md").is_symlink()


@pytest.mark.parametrize("source", ["disk", "buffer"])
def test_the_limit_of_a_file_from_both_sides(repo, source):
    def read(size):
        path = str(repo.write("AGENTS.md", "x" * size * (source == "disk")))
        return repo.snapshot(buffers={path: "x" * size} if source == "buffer" else {}).read(path)

    assert len(read(8 * 1024 * 1024).text) == 8 * 1024 * 1024
    refused = read(8 * 1024 * 1024 + 1)
    assert refused.text == "" and "8 MiB" in refused.fault.cause


def test_the_limit_of_a_file_holds_in_git_too(repo):
    commit(repo, PI_EXPANDS, "--- AGENTS.md\n@a.txt\n--- a.txt\n" + "HUGE" * (FILE_BYTES // 4) + "\n")
    repo.write("a.txt", "Small\n")
    done = repo.run("diff", "HEAD")
    assert "+Small" in done.stdout
    assert done.stdout.count("HUGE") == 0


@pytest.mark.parametrize("host", ["pi", "claude", "gemini"])
def test_imports_stop_at_the_limit_of_a_prompt(repo, host):
    repo.lay_out(PI_EXPANDS)
    entry = "AGENTS.md" if host == "pi" else f"{host.upper()}.md"

    def problems(count):
        repo.write(entry, "".join(f"@./{n}.txt\n" for n in range(count)))
        return [each.problem for each in repo.findings([host]) if "64 MiB" in each.problem]

    for n in range(22):
        repo.write(f"{n}.txt", "x" * 3 * 1024 * 1024)
    assert problems(21) == []
    assert len(problems(22)) == 1
