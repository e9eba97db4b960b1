"""What becomes of a command on the node, and of the connection, when either end stops."""

import json
import os
import re
import signal
import time

import psutil
import pytest
from harness import wait_until
from harness.scripted import play

# It signs in, and runs until the file `go` appears.
HOLD = "echo $$ >> {0}/began; while [ ! -e {0}/go ]; do sleep 0.1; done"


def holding(project, *before):
    project.inventory(1, ssh=True)
    project.playbook(json.dumps([play(*before, {"shell": HOLD.format(project.directory)})]))
    began = project / "began"
    return lambda: began.read_text().split() if began.exists() else []


def running(server):
    return [process for process in server.processes() if "began" in " ".join(process.cmdline())]


def test_a_timeout_ends_the_command_before_the_next_try(project):
    began = holding(project)
    run = project.start("-w", "node1", "--task-timeout", 5, "--retries", 1)
    run.wait_until(lambda: len(began()) == 2, "the second try")
    assert int(began()[0]) not in [process.pid for process in project.cluster["nodes"].processes()]
    assert run.wait().states == {"timed_out": "node1"}
    project.cluster["nodes"].wait_for_clean()


def test_a_timeout_ends_a_module_that_hangs_in_the_resident(project):
    project.inventory(1, ssh=True)
    os.mkfifo(project / "pipe")
    project.playbook(json.dumps([play({"ping": None}, {"slurp": {"src": str(project / "pipe")}})]))
    assert project.run("-w", "node1", "--task-timeout", 4).states == {"timed_out": "node1"}
    project.cluster["nodes"].wait_for_clean()


@pytest.mark.parametrize("fault", ["cancel", "runner"])
def test_the_command_is_hung_up_and_a_daemon_lives_on(project, cluster, fault):
    began = holding(project, {"shell": "setsid sleep 77 >/dev/null 2>&1 </dev/null & sleep 0.2"})
    run = project.start("-w", "node1", "--runners", cluster.runners(1), "--runner-timeout", 8)
    run.wait_until(began, "the command")
    run.signal(signal.SIGTERM) if fault == "cancel" else cluster["svc1"].kill()
    run.wait()
    wait_until(lambda: not running(cluster["nodes"]), "the end of the command")
    assert ["sleep", "77"] in [process.cmdline() for process in cluster["nodes"].processes()]


def test_a_node_that_dies_in_a_module_is_unreachable_and_it_is_not_run_again(project):
    began = holding(project)
    run = project.start("-w", "node1")
    run.wait_until(began, "the command")
    project.cluster["nodes"].restart()
    assert (run.wait().states, len(began())) == ({"unreachable": "node1"}, 1)


def connections(server):
    """Its sshd's own processes. While they are stopped, the network seems to be away."""
    return [process for process in server.processes() if process.name().startswith("sshd")]


# Holds up a task that has begun, just before its command.
HOLD_UP = """
import os, time

def hold_up(top):
    with open(f"{top}/held", "w") as file:
        print(os.getpid(), file=file)
    while not os.path.exists(f"{top}/go"):
        time.sleep(0.01)
    return top

class FilterModule:
    def filters(self):
        return {"hold_up": hold_up}
"""


def start_held_up(project, cluster, action):
    """Returns the run, and the process in which the second task waits for the file `go`."""
    project.inventory(1, ssh=action == "shell")
    project.write("filter_plugins/hold_up.py", HOLD_UP)
    tasks = {action: "true"}, {action: "echo >> {{ playbook_dir | hold_up }}/began"}
    project.playbook(json.dumps([play(*tasks)]))
    run = project.start("-w", "node1", "--runners", cluster.runners(1), "--runner-timeout", 5)
    held = project / "held"
    run.wait_until(lambda: held.exists() and held.read_text(), "the second task")
    return run, psutil.Process(int(held.read_text()))


def test_a_worker_that_thaws_after_the_lease_starts_no_command(project, cluster):
    run, worker = start_held_up(project, cluster, "raw")
    cluster["svc1"].freeze()
    assert run.wait().states == {"lost": "node1"}
    project.write("go", "")
    worker.resume()
    wait_until(lambda: worker.status() == psutil.STATUS_ZOMBIE, "the worker's end")
    assert not (project / "began").exists()


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_module_that_was_held_up_on_its_way_needs_the_lease(project, cluster, is_lost):
    run, _ = start_held_up(project, cluster, "shell")
    for process in (stopped := connections(cluster["nodes"])):
        process.suspend()
    project.write("go", "")
    time.sleep(4)  # more than half the lease
    if is_lost:
        cluster["svc1"].freeze()
        run.wait()
    for process in stopped:
        process.resume()
    assert run.wait().states == {"lost" if is_lost else "changed": "node1"}
    time.sleep(2 * is_lost)
    assert [path.read_text() for path in project.directory.glob("began")] == ["\n"] * (not is_lost)


def test_a_command_outlasts_a_silence_longer_than_any_timeout(project, cluster):
    began = holding(project)
    run = project.start("-w", "node1", "--runner-timeout", 3, "--timeout", 1)
    run.wait_until(began, "the command")
    for process in (stopped := connections(cluster["nodes"])):
        process.suspend()
    run.wait_until(lambda: re.search(r"for (2\d|3\d)s", run.stderr), "20 s of silence")
    for process in stopped:
        process.resume()
    (project / "go").touch()
    assert (run.wait().states, len(began())) == ({"changed": "node1"}, 1)


@pytest.mark.parametrize("action, again", [("shell", "--retries"), ("raw", "a later run")])
def test_no_attempt_begins_while_an_earlier_one_still_runs(project, cluster, action, again):
    project.inventory(1, ssh=True)
    log = project / "log"
    work = f"echo in >>{log}; {HOLD.format(project.directory)}; echo out >>{log}"
    project.playbook(json.dumps([play({action: work})]))
    flags = ["-w", "node1", "-v", "--runners", cluster.runners(1), "--runner-timeout", 4]
    run = project.start(*flags, *(["--retries", 2, "--retry-pause", 1] * (again == "--retries")))
    run.wait_until((project / "began").exists, "the command")
    for process in (stopped := connections(cluster["nodes"])):
        process.suspend()
    for process in cluster["svc1"].processes():
        if process.name() == "ssh":
            process.terminate()
    if again != "--retries":
        assert run.wait().states == {"unreachable": "node1"}
        run = project.start(*flags, "--state-dir", project.home / "other")
    run.wait_until(lambda: "waiting for an earlier attempt" in run.stderr, "the second attempt")
    assert project.run("-w", "node1", "--check").status == 0
    (project / "go").touch()
    wait_until(lambda: "out" in log.read_text(), "the first attempt's end")
    for process in stopped * (action == "raw"):  # only an end of its login says that it has ended
        process.resume()
    assert run.wait().states == {"changed": "node1"}
    assert log.read_text().split() == ["in", "out", "in", "out"]


def test_a_node_that_has_rebooted_between_tasks_is_logged_in_to_again(project, cluster):
    project.inventory(1, ssh=True)
    wait = {"raw": HOLD.format(project.directory), "delegate_to": "localhost"}
    wait["vars"] = {"ansible_connection": "local"}
    project.playbook(json.dumps([play({"ping": None}, wait, {"ping": None})]))
    run = project.start("-w", "node1")
    run.wait_until((project / "began").exists, "the pause")
    cluster["nodes"].restart()
    (project / "go").touch()
    assert run.wait().states == {"changed": "node1"}


@pytest.mark.parametrize("serial", [0, 2])
def test_a_finished_host_holds_no_connection(project, cluster, serial):
    project.inventory(8, ssh=True)
    last = {"shell": HOLD.format(project.directory), "when": "inventory_hostname == 'node8'"}
    project.playbook(json.dumps([play({"ping": None}, last, serial=serial)]))
    stock = "ansible_ssh_args='-oControlMaster=auto -oControlPersist=20m'"
    run = project.start("-w", "node[1-8]", "--runners", cluster.runners(1), "-f", 2, "-e", stock)
    run.wait_until((project / "began").exists, "the last host")

    def masters():
        return [p for p in cluster["svc1"].processes() if "[mux]" in " ".join(p.cmdline())]

    run.wait_until(lambda: 0 < len(masters()) <= 2, "the end of the others' connections")
    (project / "go").touch()
    assert run.wait().status == 0


@pytest.mark.parametrize("own", ["", " -o ServerAliveInterval=9"])
def test_only_a_sites_own_arguments_compress_the_connection(project, cluster, own):
    project.inventory(1, ssh=True)
    project.playbook(json.dumps([play({"ping": None})]))
    project.write("ssh", f'#!/bin/sh\necho "$@" >> {project / "calls"}; exec ssh "$@"')
    (project / "ssh").chmod(0o755)
    given = f"ansible_ssh_args='-C -o ControlMaster=auto -o ControlPersist=60s{own}'"
    given += f" ansible_ssh_executable={project / 'ssh'}"
    assert project.run("-w", "node1", "-e", given).states == {"ok": "node1"}
    assert ("-C" in (project / "calls").read_text().splitlines()[0].split()) == bool(own)


def test_a_sites_long_control_path_fits_as_in_plain_ansible(project, cluster):
    name = "n" * 40
    project.inventory(name, ssh=True)
    cluster.configure(name, "HostKeyAlias [127.0.0.1]:1")
    project.playbook(json.dumps([play({"ping": None})]))
    path = f"ansible_control_path=%(directory)s/{name}-%%p"
    stock = "ansible_ssh_args='-oControlMaster=auto -oControlPersist=9s'"
    flags = ["--runners", cluster.runners(1), "-e", path, "-e", stock]
    assert project.run("-w", name, *flags).states == {"ok": name}
    assert (cluster["svc1"].home / ".ansible/cp").exists()
