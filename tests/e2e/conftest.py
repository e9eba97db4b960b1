"""Fixtures of the end-to-end tests, which run the built binary against real sshd and Ansible.

$CLUSHIBLE is the binary (default build/clushible). $CLUSHIBLE_TEST_ANSIBLES lists, between
colons, further ansible-playbook programs for the tests that take the `ansible` fixture.
"""

import pytest
from harness import Cluster, Project
from harness.cluster import PREFIX
from harness.tree import ANSIBLES, TOP, find_binary, name_of


@pytest.fixture(scope="session")
def binary():
    return find_binary()


@pytest.fixture(scope="session")
def verdicts(tmp_path_factory):
    return tmp_path_factory.mktemp("verdicts")


@pytest.fixture
def cluster(tmp_path, binary, verdicts):
    cluster = Cluster([tmp_path, binary, TOP, PREFIX or TOP, *ANSIBLES], verdicts)
    yield cluster
    cluster.close()


@pytest.fixture
def project(tmp_path, cluster, binary):
    project = Project(tmp_path, cluster, binary)
    yield project
    project.close()


@pytest.fixture(params=ANSIBLES, ids=name_of)
def ansible(request, project):
    """Repeats a test for each ansible-playbook, which `project` then uses."""
    project.ansible = request.param
    return request.param
