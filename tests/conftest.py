import pytest
from hypothesis import settings

from repository import Repository

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path)
