"""Runs that share a state directory never apply to one host at the same time."""

import getpass
import signal


def start_holding(project, marks, targets, *args):
    holder = project.start("-w", targets, "-e", "hold=node1", "-e", "key=hunter2", *args)
    holder.wait_until(lambda: "node1" in marks.touched(), "the first task")
    return holder


def test_beside_cron_an_admin_is_told_who_holds_a_host(project, marks):
    project.inventory("node[1:400]\nlogin1\n")
    cron = start_holding(project, marks, "node[1-400]", "--canary", "1")

    refused = project.run("-w", "node7")
    assert refused.status == 1
    assert f"node7 is held by {getpass.getuser()} (pid {cron.pid} on " in refused.stderr
    assert "node[1-400]" in refused.stderr and "--on-locked" in refused.stderr
    assert "hunter2" not in refused.stderr
    assert project.run("-w", "login1").states == {"changed": "login1"}
    assert project.run("-w", "node7", "--check").status == 0
    assert set(marks.touched()) == {"node1", "login1"}


def test_skip_runs_the_free_hosts(project, marks):
    start_holding(project, marks, "node[1-2]", "-e", "hold=node1,node2")
    some = project.run("-w", "node[2-3]", "--on-locked", "skip")
    assert (some.status, some.states) == (0, {"changed": "node3", "locked": "node2"})
    assert "held by" in some.stdout
    none = project.run("-w", "node1", "--on-locked", "skip", "--quiet")
    assert (none.status, none.states, none.stdout + none.stderr) == (0, {"locked": "node1"}, "")


def test_wait_runs_when_the_holder_has_been_killed(project, marks):
    holder = start_holding(project, marks, "node1")
    waiter = project.start("-w", "node[1-2]", "--on-locked", "wait")
    waiter.wait_until(lambda: "waiting: node1 is held by" in waiter.stderr, "the notice")
    assert "node2" not in marks.touched()
    project.playbook(marks.text + "    - debug: {msg: written meanwhile}\n")
    holder.signal(signal.SIGKILL)
    result = waiter.wait()
    assert result.states == {"changed": "node[1-2]"}
    assert "written meanwhile" in result.stdout and "edited" not in result.stdout


def test_the_run_timeout_bounds_the_wait(project, marks):
    start_holding(project, marks, "node1")
    waiter = project.start("-w", "node1", "--on-locked", "wait", "--run-timeout", 3).wait(60)
    assert waiter.status == 1 and "--run-timeout" in waiter.stderr
