"""`.ci/full --resume` leaves out just the tests that have passed."""

import shutil
import subprocess
import sys
from pathlib import Path

SUITE = """
import pytest
@pytest.fixture
def leak():
    yield
    raise OSError()
def test_passes(): assert True
def test_fails(): assert False
def test_is_skipped(): pytest.skip()
def test_fails_in_teardown(leak): assert True
"""


def test_only_what_passed_is_not_run_again(tmp_path):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "test_it.py").write_text(SUITE)
    record = tmp_path / "passed"
    for _ in range(2):
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-q"],
            cwd=tmp_path,
            env={"CLUSHIBLE_TEST_PASSED": str(record)},
            capture_output=True,
            text=True,
        )
        assert record.read_text() == "test_it.py::test_passes\n"
    assert "1 failed, 1 passed, 1 skipped, 1 deselected, 1 error" in done.stdout
