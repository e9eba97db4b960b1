"""Faults that meet coordination, handlers, `always` and large values."""

import contextlib
import resource
import signal

import psutil
import pytest
from harness.scripted import Step, nodes, one_step, play, script

LEASE = ("--runner-timeout", 5)


def start_on_two(project, cluster, count, *flags):
    runners = ("--runners", cluster.runners(2), "--nsets", 2)
    return project.start("-w", f"node[1-{count}]", *runners, *LEASE, *flags)


def other_than(runner):
    return "svc2" if runner == "svc1" else "svc1"


def add_runner_to_cut_off(project, cluster):
    # Passes on what the controller says until told to stop, and then never closes the input.
    relay = f"""
        #!/bin/sh
        mkfifo {project / "in"} && exec 3<>{project / "in"} 4<&0
        setsid sh -c "$SSH_ORIGINAL_COMMAND" <&3 | {{ trap '' PIPE; cat; cat >/dev/null; }} &
        exec cat <&4 >&3
        """
    cluster.add_server("svc1", settings=[f"ForceCommand {project.write('relay', relay, 0o755)}"])


def cut_off(cluster):
    for process in cluster["svc1"].processes():
        if process.name().startswith("sshd"):
            process.kill()


def is_worked_on(cluster, host):
    with contextlib.suppress(psutil.NoSuchProcess):
        return any(f"{host}.held" in " ".join(p.cmdline()) for p in cluster["svc1"].processes())
    return True


def test_any_errors_fatal_stops_at_a_runner_lost_during_a_run_once_task(project, cluster):
    prepare = Step(project, "prepare", run_once=True).hold("node1")
    commit, later = Step(project, "commit", run_once=True), Step(project, "later")
    script(project, 4, play(prepare, commit, later, any_errors_fatal=True))
    run = start_on_two(project, cluster, 4)
    run.wait_until(lambda: prepare.began, "the first task")
    cluster[other_than(prepare.began["node1"][0])].kill()
    run.wait_until(lambda: "any_errors_fatal at site.yml" in run.stderr, "the stop")
    prepare.release()
    result = run.wait()
    assert (result.status, commit.began, later.began) == (3, {}, {})
    assert set(result.states) == {"lost", "not_run"}


def test_a_read_of_the_plays_hosts_stops_the_run_and_finished_hosts_stay_so(project, cluster):
    first, work = Step(project, "first"), Step(project, "work").hold(*nodes(1, 6))
    resume = Step(project, "resume")
    write = {"copy": {"content": "{{ ansible_play_hosts }}", "dest": str(project / "hosts")}}
    block = {"block": [work.task, write], "always": [resume.task]}
    script(
        project, 6, play(first, hosts="node1,node6"), play(block, hosts="node2:node3:node4:node5")
    )
    run = start_on_two(project, cluster, 6)
    run.wait_until(lambda: len(work.began) == 4, "the second play")
    cluster["svc2"].kill()
    work.release()
    result = run.wait()
    assert not (project / "hosts").exists() and "ansible_play_hosts at site.yml" in result.stdout
    assert (result.status, result.in_state("changed")) == (3, ["node1", "node6"])
    assert result.in_state("lost") == work.began_on("svc2")
    assert result.in_state("not_run") == work.began_on("svc1") == sorted(resume.ended)


def test_serial_and_the_locks_wait_out_the_lease_of_a_runner_that_is_cut_off(project, cluster):
    work = Step(project, "work").hold("node1", "node4")
    add_runner_to_cut_off(project, cluster)
    script(project, 4, play(work, serial=2, hosts="node1:node4:node2:node3"))
    run = start_on_two(project, cluster, 4)
    run.wait_until(lambda: len(work.began) == 2, "the first serial batch")
    (victim,) = work.began_on("svc1")

    cut_off(cluster)
    (work.directory / f"{work.began_on('svc2')[0]}.held").unlink()
    run.wait_until(lambda: len(work.began) > 2, "the next serial batch")
    assert not is_worked_on(cluster, victim)
    result = run.wait()
    assert result.in_state("lost") == [victim] and "lease to run out" in result.stdout


def test_retry_waits_out_the_lease_that_a_cancelled_run_left(project, cluster):
    work = one_step(project, 1).hold("node1")
    add_runner_to_cut_off(project, cluster)
    run = project.start("-w", "node1", "--runners", "svc1", "--runner-timeout", 12)
    run.wait_until(lambda: work.began, "the task")
    cut_off(cluster)
    run.wait_until(lambda: "svc1" in run.stderr.partition("warning")[2], "the loss")
    run.signal(signal.SIGTERM)
    assert run.wait().states == {"lost": "node1"}

    cluster.runners(2)
    retry = project.start_command("retry", "--runners", "svc2")
    retry.wait_until(lambda: len(work.began["node1"]) == 2, "the second try")
    assert not is_worked_on(cluster, "node1")
    work.release()
    assert retry.wait().status == 0 and "lease" in retry.stderr


def drained(project, count, *tasks):
    """Each host is drained, gets `tasks`, and is resumed under `always`."""
    names = ("drain", "rescue", "resume", "later")
    drain, rescue, resume, later = (Step(project, name) for name in names)
    inner = {"block": [getattr(task, "task", task) for task in tasks]}
    block = {"block": [drain.task, inner], "always": [resume.task]}
    unentered = {"block": [later.task], "always": [rescue.task]}
    script(project, count, play(block, unentered))
    return drain, resume, lambda: {**rescue.began, **later.began}


@pytest.mark.parametrize("split", ["exact", "none"])
def test_a_failure_limit_lets_the_always_of_entered_blocks_run(project, ansible, split):
    work, rest = Step(project, "work").hold(*nodes(1, 3)).fail("node1"), Step(project, "rest")
    drain, resume, beyond = drained(project, 3, work, rest)
    run = project.start("-w", "node[1-3]", "--max-failures", 0, "--split", split, "-f", 3)
    run.wait_until(lambda: len(work.began) == 3, "all hosts at work")
    (work.directory / "node1.held").unlink()
    run.wait_until(lambda: "stopping" in run.stderr, "the stop")
    work.release()
    result = run.wait()
    assert (result.status, result.states) == (2, {"failed": "node1", "not_run": "node[2-3]"})
    assert (sorted(resume.ended), rest.began, beyond()) == (nodes(1, 3), {}, {})
    assert result.report["stopped_part_way"] == "node[2-3]"
    assert "stopped part-way through the playbook: node[2-3]" in result.stdout


def test_the_first_interrupt_lets_batches_meet_in_an_always(project, cluster):
    work = Step(project, "work", throttle=1).hold(*nodes(1, 4))
    drain, resume = Step(project, "drain"), Step(project, "resume", throttle=1)
    report, later = Step(project, "report", run_once=True), Step(project, "later")
    block = {"block": [drain.task, work.task], "always": [resume.task, report.task]}
    script(project, 4, play(block, later))
    run = start_on_two(project, cluster, 4, "--runner-timeout", 60)
    run.wait_until(lambda: work.began, "the first turn")
    run.signal(signal.SIGINT)
    run.wait_until(lambda: "stopping" in run.stderr, "the stop")
    work.release()
    result = run.wait()
    assert (result.status, result.states) == (130, {"not_run": "node[1-4]"})
    assert (list(work.began), sorted(resume.ended)) == (["node1"], nodes(1, 4))
    assert (list(report.ended), later.began) == (["node1"], {})


@pytest.mark.parametrize("split", ["exact", "none"])
def test_a_host_that_timed_out_runs_its_always_and_counts_once(project, ansible, split):
    work = Step(project, "work").hold("node1")
    drain, resume, beyond = drained(project, 2, work)
    limits = ["--task-timeout", 4, "--retries", 1, "--max-failures", 1, "--retry-pause", 0]
    result = project.run("-w", "node[1-2]", *limits, "--split", split)
    assert result.states == {"timed_out": "node1", "changed": "node2"}
    assert len(resume.ended["node1"]) == 2 and list(beyond()) == ["node2"]
    assert "--max-failures" not in result.stderr and result.hosts["node1"]["task"] == "work"


def test_a_retried_host_keeps_its_change_and_runs_its_handler(project, cluster, ansible):
    dest = f"{project.directory}/{{{{ inventory_hostname }}}}"
    write = {"copy": {"content": "x", "dest": dest}, "notify": "restart"}
    work = Step(project, "work", changed_when=False).hold("node1")
    restart = Step(project, "restart", changed_when=False)
    script(project, 1, play(write, work, handlers=[restart.task]))
    flags = ["--retries", 1, "--runner-timeout", 15]  # which the runner has for coming back
    run = project.start("-w", "node1", "--runners", cluster.runners(1), *flags)
    run.wait_until(lambda: work.began, "the task after the change")
    run.wait_until(lambda: "work" in project.command("status").stdout, "the journal")
    cluster["svc1"].restart()
    work.release()
    result = run.wait()
    assert (result.status, result.states) == (0, {"changed": "node1"})
    assert restart.ended == {"node1": ["svc1"]} and result.report["owed_handlers"] == []
    assert result.report["changed_in_earlier_attempts"] == "node1"


def test_retry_runs_a_handler_whose_task_is_gone_and_fails_if_the_handler_is(project, ansible):
    write, work = Step(project, "write", notify="restart"), Step(project, "work").fail("node1")
    restart = Step(project, "restart")
    script(project, 1, play(write, work, handlers=[restart.task]))
    for _ in range(2):
        failed = project.run("-w", "node1")
        assert (failed.status, len(failed.report["owed_handlers"])) == (2, 1)
    work.release()

    script(project, 1, play(work))
    owing = project.command("retry", "--quiet")
    assert owing.status == 3 and "handler [restart] was notified but never ran" in owing.stdout

    script(project, 1, play(work, handlers=[restart.task]))
    paid = project.command("retry")
    assert (paid.status, list(restart.ended)) == (0, ["node1"])
    assert "already changed node1" in paid.stderr and "still owed" not in paid.stdout


def test_a_large_value_reaches_every_batch_in_pieces(project, cluster):
    (project / "image").write_bytes(bytes(40 << 20))
    slurp = {"slurp": {"src": str(project / "image")}, "register": "image", "run_once": True}
    own = {"set_fact": {"part": "{{ image.content[:3000000] }}"}}
    lengths = ["image.content | length == 55924056", "hostvars.node2.part | length == 3000000"]
    script(project, 2, play(slurp, own, {"assert": {"that": lengths}}))
    result = start_on_two(project, cluster, 2, "--runner-timeout", 60).wait()
    assert (result.status, result.states) == (0, {"ok": "node[1-2]"})


def test_a_runner_with_too_few_descriptors_is_dropped(project, cluster):
    work = one_step(project, 4)
    cluster.add_server("svc2", settings=['ForceCommand ulimit -n 24; eval "$SSH_ORIGINAL_COMMAND"'])
    result = start_on_two(project, cluster, 4).wait()
    assert (result.status, work.began_on("svc1")) == (0, nodes(1, 4))
    assert "runner svc2: it may open only 24 files" in result.stderr


def test_forks_that_descriptors_cannot_carry_are_not_used(project):
    one_step(project, 30)

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    result = project.run("-w", "node[1-30]", "--forks", 30, preexec_fn=few_descriptors)
    assert (result.states, result.report["runners"][0]["forks"]) == ({"changed": "node[1-30]"}, 5)
