import pytest
from hypothesis import settings

from repository import Repository

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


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
