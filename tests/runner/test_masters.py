"""ControlPersist, as ssh reads it."""

import math

import pytest
from clushible_runner.targets.masters import persists_for


@pytest.mark.parametrize(
    "option, seconds",
    [
        ("ControlPersist=60s", 60),
        ("ControlPersist 600", 600),
        ("controlpersist=30m", 1800),
        ("ControlPersist=1H30M5", 5405),
        ("ControlPersist=0", math.inf),
        ("ControlPersist=yes", math.inf),
        ("Port=22", math.inf),
    ],
)
def test_a_time_may_have_units(option, seconds):
    assert persists_for([b"ssh", b"-o", option.encode(), b"-p", b"22", b"node1"]) == seconds
