"""Targets go only to the runners that their rules allow."""

import pytest

RULES = """
[[placement]]
targets = "node[1-3]"
primary = "svc2"
allowed = "svc[1-2]"
[[placement]]
targets = "node[4-5]"
allowed = "svc3"
"""


@pytest.fixture
def run(project, cluster, marks):
    project.config.write_text(RULES)
    runners = cluster.runners(3)
    return lambda *args: project.run("-w", "node[1-6]", "--runners", runners, *args)


def served_by(marks, runner):
    return sorted(host for host, runners in marks.touched().items() if runners == [runner])


def test_the_primary_serves_its_targets(run, marks):
    assert run().states == {"changed": "node[1-6]"}
    assert served_by(marks, "svc2")[:3] == ["node1", "node2", "node3"]
    assert served_by(marks, "svc3")[:2] == ["node4", "node5"]


def test_failover_stays_among_the_allowed(run, cluster, marks):
    cluster.down("svc2", "svc3")
    result = run()
    assert result.status == 3
    assert result.states == {"changed": "node[1-3,6]", "not_run": "node[4-5]"}
    assert "node[4-5]: not_run: no runner that is allowed" in result.stdout
    assert served_by(marks, "svc1") == ["node1", "node2", "node3", "node6"]


def test_a_runner_keeps_to_its_own_limit(project, cluster, tmp_path):
    project.config.write_text('[[runner]]\nnames = "svc1"\nforks = 1\n')
    project.inventory(4)
    alone = f"mkdir {tmp_path}/busy && sleep 0.3 && rmdir {tmp_path}/busy"
    project.playbook(f"- {{hosts: all, gather_facts: false, tasks: [raw: {alone}]}}")
    result = project.run("-w", "node[1-4]", "--runners", cluster.runners(1), "--forks", "8")
    assert result.states == {"changed": "node[1-4]"}
