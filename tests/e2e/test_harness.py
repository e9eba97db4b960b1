"""The faults that other tests inject are real, and the demo can use the harness."""

import os
import subprocess
from pathlib import Path

import psutil
from harness import wait_until


def ssh(project, *args):
    return subprocess.Popen(["ssh", *args], env=project.env, stdout=subprocess.PIPE, text=True)


def test_a_runner_freezes_thaws_dies_and_comes_back(project, cluster):
    cluster.runners(1)
    runner = cluster["svc1"]
    session = ssh(project, "svc1", "(setsid sleep 300 >&- 2>&- & echo $!); exec sleep 300")
    orphan = psutil.Process(int(session.stdout.readline()))

    runner.freeze()
    wait_until(lambda: orphan.status() == psutil.STATUS_STOPPED)
    runner.thaw()
    wait_until(lambda: orphan.status() != psutil.STATUS_STOPPED)
    runner.kill()
    assert session.wait() == 255
    wait_until(lambda: not runner.processes())

    runner.start()
    output, _ = ssh(project, "svc1", "echo $CLUSHIBLE_TEST_RUNNER $TMPDIR").communicate()
    assert output == f"svc1 {runner.tmp}\n"


def test_plain_ansible_reaches_the_nodes_that_are_up(project, cluster):
    project.inventory(2, ssh=True)
    cluster.down("node2")
    project.playbook("- {hosts: all, gather_facts: false, tasks: [ping: ]}")
    recap = project.reference()
    assert (recap["node1"]["ok"], recap["node2"]["unreachable"]) == (1, 1)


def test_the_demo_needs_no_pytest(tmp_path, binary):
    (tmp_path / "pytest.py").write_text("raise ImportError")
    environment = {**os.environ, "CLUSHIBLE": str(binary), "PYTHONPATH": str(tmp_path)}
    demo = Path(__file__).parents[2] / "examples/demo"
    done = subprocess.run([demo], env=environment, capture_output=True, text=True, timeout=150)
    assert done.returncode == 0 and "node07: failed" in done.stdout, done.stderr
