"""Runners from Slurm. The allocation is released however the run ends."""

import signal
import subprocess

import pytest
from harness import wait_until
from harness.examples import enter_examples
from harness.marks import Marks

TWO_NODES = ["--slurm-partition", "service", "--slurm-nodes", "2"]


@pytest.fixture
def marks(project):
    project.inventory(4)
    project.env["CLUSHIBLE_TEST_RUNNER"] = ""
    marks = Marks(project)
    yield marks
    marks.release()


def runners(marks):
    return {runner for names in marks.touched().values() for runner in names}


def test_a_requested_job_gives_the_runners_and_is_released(project, slurm, marks):
    result = project.run("-w", "node[1-4]", *TWO_NODES, "--nsets", 2)
    assert (result.status, result.states) == (0, {"changed": "node[1-4]"})
    assert runners(marks) == {host["runner"] for host in result.hosts.values()} == {"s1", "s2"}
    assert "RUNNING" not in slurm.jobs()


def test_the_current_job_gives_the_runners(project, slurm, marks):
    command = [project.binary, "--slurm", "-w", "node[1-4]", "site.yml"]
    salloc = ["salloc", "--nodelist=s[2-3]", "--nodes=2", "--exclusive"]
    subprocess.run([*salloc, *command], cwd=project.directory, env=project.env, check=True)
    assert runners(marks) == {"s2", "s3"}


def test_refusals_leave_no_job(project, slurm, marks):
    assert "--slurm finds no job here" in project.run("-w", "node1", "--slurm").stderr
    wrong = project.run("-w", "node1", "--slurm-partition", "none")
    assert wrong.status == 1 and "invalid partition" in wrong.stderr.lower()
    assert project.run("-w", "node9", *TWO_NODES).status == 1
    wait_until(lambda: slurm.jobs() == [], "the release")

    slurm.submit("--nodes=3")
    wait_until(lambda: slurm.jobs() == ["RUNNING"], "a full partition")
    late = project.run("-w", "node1", *TWO_NODES, "--slurm-wait", "1")
    assert late.status == 1 and "did not grant 2 nodes" in late.stderr
    assert slurm.jobs() == ["RUNNING"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_controller_releases_its_job(project, slurm, marks, number):
    running = project.start("-w", "node1", "-e", "hold=node1", *TWO_NODES)
    running.wait_until(marks.touched, "the first task")
    running.signal(number)
    wait_until(lambda: slurm.jobs() == [], "the release")


def test_a_killed_controller_withdraws_its_request(project, slurm, marks):
    slurm.submit("--nodes=3")
    wait_until(lambda: slurm.jobs() == ["RUNNING"], "a full partition")
    running = project.start("-w", "node1", *TWO_NODES)
    running.wait_until(lambda: "PENDING" in slurm.jobs(), "the request")
    running.signal(signal.SIGKILL)
    wait_until(lambda: slurm.jobs() == ["RUNNING"], "the withdrawal")


def test_preemption_is_a_lost_runner(project, slurm, marks):
    running = project.start("-w", "node[1-2]", "-e", "hold=node1,node2", *TWO_NODES)
    running.wait_until(lambda: len(marks.touched()) == 2, "the first task")
    slurm.submit("--nodes=3", "--partition=urgent")
    result = running.wait()
    assert (result.status, result.states) == (3, {"lost": "node[1-2]"})


def test_the_example_leaves_out_drained_nodes(project, slurm):
    nodes = enter_examples(project)
    project.write("inventory.ini", "[compute]\ns[1:3]\n[login]\n")
    slurm.call("scontrol", "update", "nodename=s1", "state=drain", "reason=test")
    result = project.run("-c", "../slurm/clushible.toml")
    assert (result.status, result.states) == (0, {"changed": "s[2-3]"})
    assert sorted(path.name for path in nodes.iterdir()) == ["s2", "s3"]
