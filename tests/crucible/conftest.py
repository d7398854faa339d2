import pytest

from support.bakeoffs import Arena, numbered


@pytest.fixture
def arena(project):
    with Arena(project.write({"tasks.jsonl": numbered(30)})) as server:
        yield server
