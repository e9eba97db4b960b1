"""A run leaves nothing in the project, which may be read-only, or in Ansible's own directory."""

import pytest


@pytest.mark.parametrize("moved", [False, True])
def test_no_temporary_directory_stays(project, ansible, moved):
    project.inventory(1)
    project.playbook("- hosts: all\n  gather_facts: false\n  tasks: [debug: ]\n")
    temporary = project.home / ("moved" if moved else ".ansible/tmp")
    before = set(project.directory.rglob("*"))
    result = project.run("-w", "node1", env={"ANSIBLE_LOCAL_TEMP": str(temporary)} if moved else {})
    assert result.status == 0
    assert set(project.directory.rglob("*")) == before
    assert not list(temporary.iterdir())
