import pytest
from harness.marks import Marks


@pytest.fixture
def marks(project):
    project.inventory(6)
    marks = Marks(project)
    yield marks
    marks.release()
