"""Fixtures of the end-to-end tests, which run the built binary against real sshd and Ansible.

$CLUSHIBLE is the binary (default build/clushible). $CLUSHIBLE_TEST_ANSIBLES lists, between
colons, further ansible-playbook programs for the tests that take the `ansible` fixture.
"""

import os
import shutil
from pathlib import Path

import pytest
from harness import Cluster, Project
from harness.cluster import SYSTEM_PATH
from harness.tree import find_binary

ANSIBLES = [
    shutil.which("ansible-playbook", path=SYSTEM_PATH),
    *filter(None, os.environ.get("CLUSHIBLE_TEST_ANSIBLES", "").split(":")),
]


@pytest.fixture(scope="session")
def binary():
    return find_binary()


@pytest.fixture
def cluster():
    cluster = Cluster()
    yield cluster
    cluster.close()


@pytest.fixture
def project(tmp_path, cluster, binary):
    project = Project(tmp_path, cluster, binary)
    yield project
    project.close()


@pytest.fixture(params=ANSIBLES, ids=lambda program: Path(program).parents[1].name)
def ansible(request, project):
    """Repeats a test for each ansible-playbook, which `project` then uses."""
    project.ansible = request.param
    return request.param
