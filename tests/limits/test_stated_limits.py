"""Reaches the manual's limits that need minutes, gigabytes or root: `.ci/full limits`."""

import json
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness.scripted import Step, nodes, one_step, play, script
from harness.waiting import wait_until

IDLE_USER = pwd.getpwnam("games").pw_uid  # the limit counts all processes of a user
CGROUPS = Path("/sys/fs/cgroup")
IS_UNIFIED = (CGROUPS / "cgroup.controllers").exists()


@pytest.fixture
def confined(cluster):
    """Starts a runner in a new control group with one setting."""
    made = []

    def start(name, controller, setting, value):
        group = (CGROUPS if IS_UNIFIED else CGROUPS / controller) / cluster.directory.name
        group.mkdir()
        made.append(group)
        (group / setting).write_text(str(value))
        command = f'ForceCommand echo $$ >{group}/cgroup.procs; eval "$SSH_ORIGINAL_COMMAND"'
        cluster.add_server(name, settings=[command])

    yield start
    for server in cluster.servers.values():
        server.restart()
    for group in made:
        wait_until(lambda: not (group / "cgroup.procs").read_text(), "an empty control group")
        group.rmdir()


def test_an_always_that_hangs_is_ended_after_five_minutes(project):
    work = Step(project, "work").hold("node1", "node2").fail("node1")
    resume = Step(project, "resume").hold("node2")
    script(project, 2, play({"block": [work.task], "always": [resume.task]}))
    run = project.start("-w", "node[1-2]", "--max-failures", 0, "-f", 2)
    run.wait_until(lambda: len(work.began) == 2, "both hosts at work")
    (work.directory / "node1.held").unlink()
    run.wait_until(lambda: "stopping" in run.stderr, "the stop")
    work.release()
    result = run.wait(timeout=400)
    assert result.states == {"failed": "node1", "timed_out": "node2"}
    assert "its `always` did not end within 300 s" in result.stdout


def test_a_value_past_the_limit_stops_the_run_with_its_task_and_size(project, cluster):
    (project / "image").write_bytes(bytes(160 << 20))
    slurp = {"slurp": {"src": str(project / "image")}, "register": "image", "run_once": True}
    later = Step(project, "later")
    script(project, 2, play(slurp, later))
    result = project.run("-w", "node[1-2]", "--runners", cluster.runners(2), "--nsets", 2)
    assert result.status == 3 and "node2" not in later.began
    assert "site.yml:4: its values take" in result.stdout and "limit is 256 MB" in result.stdout


def test_a_runner_without_room_for_processes_is_dropped(project, cluster, confined):
    work = one_step(project, 4)
    confined("svc2", "pids", "pids.max", 12)
    result = project.run("-w", "node[1-4]", "--runners", cluster.runners(2), "--nsets", 2)
    assert (result.status, work.began_on("svc1")) == (0, nodes(1, 4))
    assert "runner svc2: it may start only" in result.stderr


def test_forks_are_held_to_the_processes_that_a_runner_may_start(project, confined):
    one_step(project, 30)
    confined("svc1", "pids", "pids.max", 60)
    result = project.run("-w", "node[1-30]", "--runners", "svc1", "--forks", 30)
    assert result.states == {"changed": "node[1-30]"}
    assert result.report["runners"][0]["forks"] < 30


def test_a_runner_is_sized_by_its_own_memory(project, cluster, confined):
    one_step(project, 40)
    confined("svc2", "memory", "memory.high" if IS_UNIFIED else "memory.limit_in_bytes", 400 << 20)
    result = project.run("-w", "node[1-40]", "--runners", cluster.runners(2), "--nsets", 2)
    assert result.states == {"changed": "node[1-40]"}
    forks = {runner["name"]: runner["forks"] for runner in result.report["runners"]}
    assert forks["svc2"] < forks["svc1"] / 2


def test_a_runner_is_sized_by_its_own_cores(project, cluster):
    one_step(project, 8)
    first = min(os.sched_getaffinity(0))
    command = f'ForceCommand exec taskset -c {first} sh -c "$SSH_ORIGINAL_COMMAND"'
    cluster.add_server("svc2", settings=[command])
    result = project.run("-w", "node[1-8]", "--runners", cluster.runners(2), "--nsets", 2)
    assert result.states == {"changed": "node[1-8]"}
    cores = {runner["name"]: runner["cores"] for runner in result.report["runners"]}
    assert cores == {"svc1": len(os.sched_getaffinity(0)), "svc2": 1}


def test_a_users_process_limit_of_26_costs_no_host(binary):
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        shutil.copy(binary, f"{home}/clushible")
        Path(home, "hosts").write_text("node[1:8] ansible_connection=local")
        Path(home, "site.yml").write_text(json.dumps([play({"raw": "sleep 1"})]))
        os.chown(home, IDLE_USER, IDLE_USER)
        words = ["-c", "/dev/null", "--state-dir", "state", "-i", "hosts", "-a", "-f", "8"]
        done = subprocess.run(
            ["prlimit", "--nproc=26", "./clushible", *words, "site.yml"],
            cwd=home,
            env={"HOME": home, "PATH": "/usr/bin:/bin", "CLUSHIBLE_RUNNER_LOG_DIR": f"{home}/logs"},
            user=IDLE_USER,
            group=IDLE_USER,
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert done.returncode == 0 and "changed      8" in done.stdout, done.stderr
