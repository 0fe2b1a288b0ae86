"""Changes on disk that a buffer, or a file system without events, could hide."""

import asyncio
import queue
import sys
import tomllib
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import pytest
from lsprotocol import types

from agents_lsp.workspace import watcher
from lsp.harness import Editor

WITHOUT_WATCHER = (
    sys.executable,
    "-c",
    "import runpy; from agents_lsp.workspace.watcher import Watcher; Watcher.watch = lambda *_: None;"
    "runpy.run_module('agents_lsp', run_name='__main__')",
    "serve",
)


async def test_a_deleted_file_is_missing_although_it_is_open(repo, start):
    repo.lay_out("--- AGENTS.md\n@a.md\n--- a.md\nText.\n")
    editor = await start()
    editor.open("a.md")
    editor.open("AGENTS.md")
    await editor.shows("AGENTS.md")
    repo.path("a.md").unlink()
    await editor.shows("AGENTS.md", "missing-ref")
    repo.write("a.md", "Text.\n")
    await editor.shows("AGENTS.md")


async def test_the_clients_events_are_asked_for_and_used(repo):
    repo.lay_out("--- AGENTS.md\n@a.md\n")
    editor, asked = Editor(repo), asyncio.Queue()
    editor.client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: asked.put_nowait(params))
    watching = types.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True)
    workspace = types.WorkspaceClientCapabilities(did_change_watched_files=watching)
    await editor.start(command=WITHOUT_WATCHER, capabilities=types.ClientCapabilities(workspace=workspace))
    try:
        [registration] = (await editor.answer(asked.get())).registrations
        assert registration.method == types.WORKSPACE_DID_CHANGE_WATCHED_FILES
        await editor.shows("AGENTS.md", "missing-ref")
        repo.write("a.md", "")
        event = types.FileEvent(editor.uri("a.md"), types.FileChangeType.Created)
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
        await editor.shows("AGENTS.md")
    finally:
        await editor.stop()


async def test_a_note_reaches_the_log_and_a_widened_checkout_is_checked_again(repo, start):
    repo.lay_out("--- CLAUDE.md\n@docs/a.md\n--- docs/a.md\n@gone.md\n").git("init")
    repo.git("add", ".")
    repo.git("commit", "-m", "All")
    repo.git("sparse-checkout", "set", "web")
    editor = await start()
    await editor.until(
        lambda: any("is a sparse checkout" in each.message for each in editor.client.log_messages)
    )
    repo.git("sparse-checkout", "disable")
    await editor.shows("docs/a.md", "missing-ref")


def test_a_mount_that_sends_no_events_is_polled(repo, monkeypatch):
    listening = watcher.listening

    @contextmanager
    def deaf(_folders, interruption):
        with listening([], interruption) as wait:
            yield wait

    table = repo.write("~/mounts", f"/dev/a / ext4 rw 0 0\nC:\\134 {repo.root} 9p rw 0 0\n")
    monkeypatch.setattr(watcher, "_MOUNT_TABLE", str(table))
    monkeypatch.setattr(watcher, "_POLL_SECONDS", 0.02)
    monkeypatch.setattr(watcher, "listening", deaf)
    changes = queue.SimpleQueue()
    watching = watcher.Watcher(changes.put, pytest.fail)
    try:
        watching.watch({str(repo.root)})
        changes.get(timeout=20)
        path = str(repo.write("a.md", ""))
        while path not in changes.get(timeout=20):
            pass
    finally:
        watching.close()


@pytest.mark.parametrize("package", ["pygls", "watchfiles"])
def test_a_package_whose_private_names_we_use_is_held_to_one_minor_version(package):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    [requirement] = [each for each in project["dependencies"] if each.startswith(package)]
    major, minor = version(package).split(".")[:2]
    assert requirement.startswith(f"{package}>={major}.{minor}")
    assert requirement.endswith(f",<{major}.{int(minor) + 1}")
