import os
from collections import Counter

import pytest
from hypothesis import settings

from repository import Repository
from systems import is_lacking, needs_links, require

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

if is_lacking(needs_links):

    @pytest.fixture(autouse=True)
    def skip_at_the_first_link(tmp_path, monkeypatch):
        """So such a test needs no mark. It comes after `tmp_path`, for which pytest itself tries a link."""
        monkeypatch.setattr(os, "symlink", lambda *_, **__: require(needs_links))


def pytest_terminal_summary(terminalreporter):
    causes = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ()))
    for cause, count in causes.most_common():
        terminalreporter.write_line(f"{count:5} {cause}")


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path)


@pytest.fixture
async def start(repo):
    """Starts editors. A test fails if the server showed a message that the test did not take."""
    from lsp.harness import Editor

    editors = []

    async def start_editor(**options):
        editors.append(Editor(repo))
        await editors[-1].start(**options)
        return editors[-1]

    yield start_editor
    for editor in editors:
        await editor.stop()
        assert editor.client.messages == []
        assert editor.process.returncode == 0
