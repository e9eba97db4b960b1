"""The suite against real Slurm daemons. It needs root, and the Debian packages slurmctld, slurmd
and slurm-client. Run it by itself: python3 -m pytest tests/slurm
"""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from daemons import Slurm  # noqa: E402
from harness import Cluster, Project  # noqa: E402
from harness.tree import find_binary  # noqa: E402


@pytest.fixture(scope="session")
def daemons():
    slurm = Slurm()
    try:
        slurm.start()
        yield slurm
    finally:
        slurm.close()


@pytest.fixture
def slurm(daemons):
    yield daemons
    daemons.reset()


@pytest.fixture
def project(tmp_path, slurm):
    cluster = Cluster()
    project = Project(tmp_path, cluster, find_binary())
    project.env["PATH"] = f"{slurm.programs}:{project.env['PATH']}"
    yield project
    project.close()
    cluster.close()
