"""A batch keeps as many sessions as the runner has room for."""

import pytest
from clushible_runner.targets.room import Room, most_sessions

LARGE = Room(descriptors=16384, processes=1 << 22, memory=16 << 30, cores=2)


@pytest.mark.parametrize(
    "limit, sessions",
    [
        ({}, 512),
        ({"cores": 32}, 64),
        ({"memory": 1 << 30}, 32),
        ({"processes": 600}, 25),
        ({"descriptors": 256}, 112),
        ({"memory": 0, "processes": 0}, 16),
        ({"descriptors": 48}, 4),
    ],
)
def test_the_scarcest_resource_decides(limit, sessions):
    assert most_sessions(4, LARGE._replace(**limit)) == sessions
