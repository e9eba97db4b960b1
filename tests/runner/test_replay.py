"""A callback that is only there starts no stream."""

import pytest
from clushible_runner.seam.replay import is_always_enabled


@pytest.mark.parametrize(
    "line, is_enabled",
    [
        ("CALLBACK_NEEDS_ENABLED = True", False),
        ("CALLBACK_TYPE = 'stdout'", False),
        ("CALLBACK_NEEDS_ENABLED = False", True),
        ("# CALLBACK_NEEDS_ENABLED = True", True),
        ("CALLBACK_TYPE = 'aggregate'", True),
    ],
)
def test_a_file_says_whether_it_must_be_asked_for(tmp_path, line, is_enabled):
    (tmp_path / "a.py").write_text(f"class CallbackModule(CallbackBase):\n    {line}\n")
    assert is_always_enabled(str(tmp_path / "a.py")) == is_enabled
