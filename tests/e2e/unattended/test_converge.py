"""--converge checks first, and applies only where something would change."""

import pytest


@pytest.fixture
def nodes(project, marks, tmp_path):
    """Only node2 has drifted. The playbook marks hosts only when it applies."""
    nodes = tmp_path / "nodes"
    for name in ("node1", "node3"):
        (nodes / name).mkdir(parents=True)
    task = f"    - file: {{path: '{nodes}/{{{{ inventory_hostname }}}}', state: directory}}\n"
    project.playbook(marks.text + task)
    return nodes


def test_only_drifted_hosts_are_applied_to(project, marks, nodes):
    assert project.run("-w", "node[1-3]", "--check", "--fail-on-change").status == 5
    result = project.run("-w", "node[1-3]", "--converge")
    assert (result.status, result.states) == (0, {"ok": "node[1,3]", "changed": "node2"})
    assert marks.touched() == {"node2": ["local"]} and (nodes / "node2").is_dir()

    again = project.run("-w", "node[1-3]", "--converge", "--quiet")
    assert (again.status, again.states, again.stdout + again.stderr) == (0, {"ok": "node[1-3]"}, "")
    assert marks.touched() == {"node2": ["local"]}


def test_a_host_that_fails_the_check_is_reported_and_left_alone(project, marks, nodes):
    result = project.run("-w", "node[1-2,4]", "--converge", "-e", "broken=node4")
    assert result.status == 2
    assert result.states == {"ok": "node1", "changed": "node2", "failed": "node4"}
    assert "Break" in result.stdout
    assert list(marks.touched()) == ["node2"]


def test_a_check_that_fails_for_want_of_a_change_is_drift(project, nodes):
    needs_it = f"    - assert: {{that: \"('{nodes}/' ~ inventory_hostname) is directory\"}}\n"
    project.playbook((project / "site.yml").read_text() + needs_it)
    result = project.run("-w", "node[1-2]", "--converge")
    assert (result.status, result.states) == (0, {"ok": "node1", "changed": "node2"})


def test_drift_that_is_not_applied_is_no_change(project, marks, nodes):
    result = project.run("-w", "node[2,4]", "--converge", "-e", "broken=node4", "--max-failures=0")
    assert (result.status, result.states) == (2, {"not_run": "node2", "failed": "node4"})
    assert result.hosts["node2"]["changed"] == 0 and "Changes" not in result.stdout
    assert marks.touched() == {} and not (nodes / "node2").exists()


def test_a_playbook_whose_hosts_need_each_others_work_is_refused(project, marks):
    tasks = "    - {raw: id, register: id}\n    - debug: var=hostvars.node1.id\n"
    project.playbook(marks.text + tasks)
    result = project.run("-w", "node[1-2]", "--converge")
    assert result.status == 1 and "which several passes cannot give" in result.stderr
    assert project.run("-w", "node[1-2]", "--converge", "--allow-partial").status == 0
