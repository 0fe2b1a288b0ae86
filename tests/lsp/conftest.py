import pytest

from lsp.harness import Editor


@pytest.fixture
async def start(repo):
    """Starts editors. A test fails if the server showed a message that the test did not take."""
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
