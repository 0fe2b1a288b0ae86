import runpy
import sys
import threading

import pytest

from agents_lsp.workspace import listener
from systems import needs_linux


@pytest.fixture(params=["this system", "watchfiles"])
def backend(request, monkeypatch):
    with monkeypatch.context() as patch:
        if request.param == "watchfiles":
            patch.setattr(sys, "platform", "darwin")
        module = runpy.run_path(listener.__file__)
    return module["listening"], module["Interruption"]()


def test_changes_a_timeout_and_an_interruption(backend, tmp_path):
    (listening, interruption), folder = backend, tmp_path.resolve()
    interruption.set()
    interruption.clear()
    with listening([str(folder)], interruption) as wait:
        assert wait(1) == set()
        (folder / "a.md").write_text("A")
        assert str(folder / "a.md") in wait(10_000)
        threading.Timer(0.01, interruption.set).start()
        assert any(wait(10_000) is None for _ in range(3))


def test_a_folder_that_is_gone(backend, tmp_path):
    listening, interruption = backend
    with pytest.raises(FileNotFoundError), listening([str(tmp_path / "gone")], interruption):
        pass


@needs_linux
def test_lost_events_stand_for_every_folder(tmp_path):
    with open("/proc/sys/fs/inotify/max_queued_events") as limit:
        count = int(limit.read())
    files = [tmp_path / name for name in "ab"]
    with listener.listening([str(tmp_path)], listener.Interruption()) as wait:
        for number in range(count + 1):
            files[number % 2].touch()
        assert any(str(tmp_path) in changed for changed in iter(lambda: wait(1), set()))
