"""Signals and deadlines end a run with a whole report, and leave nothing on the runners."""

import contextlib
import signal

import psutil
import pytest
from harness.scripted import Step, nodes, one_step, play, script


@contextlib.contextmanager
def inheriting_hangup(action):
    """Whether or not the tests themselves run under nohup."""
    before = signal.signal(signal.SIGHUP, action)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, before)


def start_two_of_six(project, cluster, *flags):
    work = one_step(project, 6).hold(*nodes(1, 6))
    runners = cluster.runners(2)
    run = project.start("-w", "node[1-6]", "--runners", runners, "-f", 1, "-n", 6, *flags)
    run.wait_until(lambda: len(work.began) == 2, "a host on each runner")
    return work, run


def interrupt(run):
    shown = len(run.stderr)
    run.signal(signal.SIGINT)
    run.wait_until(lambda: "work" in run.stderr[shown:], "the list of running tasks")


def assert_cancelled(result, work, cluster):
    assert len(work.began) == 2 and work.ended == {}
    assert len(result.hosts) == 6
    assert set(result.states) <= {"not_run", "lost", "timed_out"}
    assert set(nodes(1, 6)) - set(work.began) <= set(result.in_state("not_run"))
    cluster["svc1"].wait_for_clean()
    cluster["svc2"].wait_for_clean()


def test_the_first_interrupt_lets_running_hosts_finish(project, cluster):
    work, run = start_two_of_six(project, cluster)
    interrupt(run)
    work.release()
    result = run.wait()
    assert (result.status, result.in_state("changed")) == (130, sorted(work.began))
    assert len(result.in_state("not_run")) == 4


def test_the_second_interrupt_cancels(project, cluster, ansible):
    work, run = start_two_of_six(project, cluster)
    interrupt(run)
    run.signal(signal.SIGINT)
    result = run.wait()
    assert result.status == 130
    assert_cancelled(result, work, cluster)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=["TERM", "HUP"])
def test_other_signals_cancel_at_once(project, cluster, number):
    with inheriting_hangup(signal.SIG_DFL):
        work, run = start_two_of_six(project, cluster)
    run.signal(number)
    result = run.wait()
    assert result.status == 128 + number
    assert_cancelled(result, work, cluster)


def test_under_nohup_a_hangup_cancels_nothing(project, cluster):
    with inheriting_hangup(signal.SIG_IGN):
        work, run = start_two_of_six(project, cluster)
    run.signal(signal.SIGHUP)
    work.release()
    result = run.wait()
    assert (result.status, result.in_state("changed")) == (0, list(nodes(1, 6)))


def test_the_first_interrupt_starts_no_further_serial_batch(project, cluster):
    work = Step(project, "work").hold("node1")
    script(project, 4, play(work, serial=1))
    run = project.start("-w", "node[1-4]", "--runners", cluster.runners(2))
    run.wait_until(lambda: work.began, "the first host")
    interrupt(run)
    work.release()
    result = run.wait()
    assert (result.status, list(work.began)) == (130, ["node1"])
    assert set(nodes(2, 4)) <= set(result.in_state("not_run"))


def test_after_a_killed_controller_runners_stop_and_show_and_retry_work(project, cluster, ansible):
    work, run = start_two_of_six(project, cluster)
    run.signal(signal.SIGKILL)
    run.wait()
    shown = project.command("show", report=True)
    assert_cancelled(shown, work, cluster)
    work.release()
    retried = project.command("retry", report=True)
    assert (retried.status, retried.states) == (0, {"changed": "node[1-6]"})


def test_runners_stop_when_the_controller_freezes(project, cluster):
    work, run = start_two_of_six(project, cluster, "--runner-timeout", 5)
    run.signal(signal.SIGSTOP)

    def working():
        processes = [*cluster["svc1"].processes(), *cluster["svc2"].processes()]
        try:
            return any(not process.name().startswith("sshd") for process in processes)
        except psutil.NoSuchProcess:
            return True

    run.wait_until(lambda: not working(), "the end of the leases")
    started = sorted(work.began)
    work.release()
    run.signal(signal.SIGCONT)
    result = run.wait()
    assert (result.status, result.in_state("lost")) == (3, started)


def test_the_run_timeout_bounds_the_run(project, cluster):
    work = one_step(project, 2).hold("node1", "node2")
    result = project.run("-w", "node[1-2]", "--runners", cluster.runners(1), "--run-timeout", 8)
    assert result.status == 3
    assert set(result.states) <= {"timed_out", "not_run"}
    assert set(work.began) <= set(result.in_state("timed_out"))
    cluster["svc1"].wait_for_clean()


@pytest.mark.parametrize("run_once", [False, True], ids=["independent", "coordinated"])
def test_a_hung_host_times_out_and_its_batch_goes_on(project, cluster, ansible, run_once):
    mount = Step(project, "mount", ignore_errors=True).hold("node2")
    later = Step(project, "later", run_once=run_once)
    script(project, 6, play(mount, later))
    flags = ["--runners", cluster.runners(2), "-n", 2, "--task-timeout", 5]
    result = project.run("-w", "node[1-6]", *flags)
    assert (result.status, result.states) == (3, {"changed": "node[1,3-6]", "timed_out": "node2"})
    assert result.hosts["node2"]["task"] == "mount" and "mount" in result.stdout
    assert "node1" in later.ended and "node2" not in later.began
    cluster[result.hosts["node2"]["runner"]].wait_for_clean()


def test_a_host_that_timed_out_is_retried_and_a_failed_one_is_not(project):
    work = one_step(project, 2).hold("node1").fail("node2")
    run = project.start("-w", "node[1-2]", "--task-timeout", 5, "--retries", 1)
    run.wait_until(lambda: len(work.began.get("node1", [])) == 2, "the second attempt")
    work.release()
    result = run.wait()
    assert (result.status, result.states) == (2, {"changed": "node1", "failed": "node2"})
    assert work.began["node2"] == ["local"]
