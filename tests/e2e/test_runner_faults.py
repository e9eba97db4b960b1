"""Runners that are down, die, freeze or talk nonsense never cost the report a host."""

import contextlib
import resource
import signal

import psutil
import pytest
from harness.scripted import Step, nodes, one_step, play, script

SMALL_BATCHES = ("--forks", 2, "--distribution", "pack")


def start_held(project, cluster, step, count, *flags, in_flight=4):
    """Returns once svc1 and svc2 have hosts that wait in `step`."""
    step.hold(*nodes(1, count))
    if "--distribution" not in flags:
        flags = ("--nsets", 2, *flags)  # or a runner that is slow to start might get no host
    run = project.start("-w", f"node[1-{count}]", "--runners", cluster.runners(2), *flags)
    run.wait_until(lambda: len(step.began) == in_flight, "hosts in the step")
    return run


REQUEST = '["request",{"id":0,"topic":"pull","key":"","text":"","echo":false,"piped":false}]'


def test_a_runner_that_is_down_gives_a_warning(project, cluster):
    one_step(project, 4)
    cluster.runners(1)
    cluster.down("svc2")
    result = project.run("-w", "node[1-4]", "--runners", "svc[1-2]")
    assert (result.status, result.states) == (0, {"changed": "node[1-4]"})
    assert "svc2" in result.stderr


def test_a_runner_that_never_answers_gives_a_warning_however_short_the_run(project, cluster):
    one_step(project, 2)
    runners = cluster.runners(2)
    cluster["svc2"].freeze()
    result = project.run("-w", "node[1-2]", "--runners", runners)
    assert (result.status, result.states) == (0, {"changed": "node[1-2]"})
    assert "runner svc2" in result.stderr


def test_another_runner_reads_the_inventory_if_the_first_hangs_in_it(project, cluster):
    work = one_step(project, 2)
    source = """
        #!/bin/sh
        mkdir first 2>/dev/null && exec sleep 100
        echo '{"all": ["node1", "node2"], "_meta": {"hostvars": {}}}'
        """
    project.write("source", source, mode=0o755)
    flags = ["-i", "source", "--runners", cluster.runners(2), "--runner-timeout", 4]
    result = project.start("-w", "node[1-2]", *flags, "--", "--connection=local").wait(60)
    assert (result.status, sorted(work.ended)) == (0, ["node1", "node2"])
    cluster["svc1"].wait_for_clean()
    cluster["svc2"].wait_for_clean()


def test_after_a_power_loss_unstarted_work_moves_and_the_next_run_sweeps(project, cluster):
    work = one_step(project, 8)
    run = start_held(project, cluster, work, 8, *SMALL_BATCHES, "--runner-timeout", 5)
    victims = work.began_on("svc2")
    cluster["svc2"].kill()
    work.release()
    result = run.wait()
    assert (result.status, result.in_state("lost")) == (3, victims)
    assert len(result.in_state("changed")) == 6
    assert all(len(runners) == 1 for runners in work.began.values())

    cluster["svc2"].start()
    assert project.run("-w", "node1", "--runners", "svc2").status == 0
    cluster["svc2"].wait_for_clean()


def test_lost_hosts_are_retried_elsewhere(project, cluster):
    work = one_step(project, 4)
    run = start_held(project, cluster, work, 4, "--retries", 1, "--runner-timeout", 5)
    victims = work.began_on("svc2")
    cluster["svc2"].kill()
    work.release()
    result = run.wait()
    assert (result.status, result.states) == (0, {"changed": "node[1-4]"})
    assert [work.began[host] for host in victims] == [["svc2", "svc1"]] * len(victims)


def test_a_runner_that_comes_back_takes_work_again(project, cluster):
    work = one_step(project, 2).hold("node1", "node2")
    flags = ["--runners", cluster.runners(1), "--retries", 1, "--runner-timeout", 8]
    run = project.start("-w", "node[1-2]", *flags)
    run.wait_until(lambda: len(work.began) == 2, "hosts in the step")
    cluster["svc1"].restart()
    work.release()
    assert run.wait().states == {"changed": "node[1-2]"}
    assert work.began == {"node1": ["svc1", "svc1"], "node2": ["svc1", "svc1"]}


def test_a_frozen_runner_is_noticed_and_stops_its_work_when_it_thaws(project, cluster):
    work, later = Step(project, "work"), Step(project, "later")
    script(project, 4, play(work, later))
    run = start_held(project, cluster, work, 4, "--runner-timeout", 5)
    victims = work.began_on("svc2")
    cluster["svc2"].freeze()
    work.release()
    result = run.wait()
    assert (result.status, result.in_state("lost")) == (3, victims)
    cluster["svc2"].thaw()
    cluster["svc2"].wait_for_clean()
    assert later.began_on("svc2") == []


def test_when_every_runner_is_lost_the_run_ends_with_every_host_accounted_for(project, cluster):
    work = one_step(project, 8)
    run = start_held(project, cluster, work, 8, *SMALL_BATCHES, "--runner-timeout", 5)
    cluster["svc1"].kill()
    cluster["svc2"].kill()
    result = run.wait()
    assert (result.status, result.in_state("lost")) == (3, sorted(work.began))
    assert len(result.in_state("not_run")) == 4


def test_the_others_pass_a_meeting_point_without_a_lost_runner(project, cluster):
    work, elect = Step(project, "work"), Step(project, "elect", run_once=True)
    script(project, 4, play(work, elect), play(Step(project, "later")))
    run = start_held(project, cluster, work, 4, "--runner-timeout", 5)
    (victim,) = work.began["node1"]
    victims = work.began_on(victim)
    survivors = sorted(set(nodes(1, 4)) - set(victims))
    cluster[victim].kill()
    work.release()
    result = run.wait()
    assert (result.in_state("lost"), result.in_state("changed")) == (victims, survivors)
    assert list(elect.began) == survivors[:1]


def test_a_run_once_task_is_not_started_again_when_its_runner_dies(project, cluster):
    elect, later = Step(project, "elect", run_once=True), Step(project, "later")
    script(project, 4, play(elect, later))
    flags = ["--retries", 1, "--runner-timeout", 5]
    run = start_held(project, cluster, elect, 4, *flags, in_flight=1)
    (victim,) = elect.began["node1"]
    cluster[victim].kill()
    elect.release()
    result = run.wait()
    assert (result.status, elect.began, later.began) == (3, {"node1": [victim]}, {})
    assert result.hosts["node1"]["state"] == "lost"


def test_a_retried_host_does_not_repeat_a_run_once_task(project, cluster):
    elect, work = Step(project, "elect", run_once=True, register="vote"), Step(project, "work")
    script(project, 4, play(elect, work, {"assert": {"that": "vote.rc == 0"}}))
    run = start_held(project, cluster, work, 4, "--retries", 1, "--runner-timeout", 5)
    (victim,) = elect.began["node1"]
    cluster[victim].kill()
    work.release()
    result = run.wait()
    assert elect.began == {"node1": [victim]}
    assert set(result.states) <= {"changed", "lost"}
    assert set(result.in_state("lost")) <= set(work.began_on(victim))


def ansible_processes_over(server, host):
    """The worker that holds `host` in a step, and the ansible-playbook that forked it."""
    ancestors = []
    for process in server.processes():
        with contextlib.suppress(psutil.NoSuchProcess):  # such as the shell's `sleep`
            if f"{host}.held" in " ".join(process.cmdline()):
                ancestors = max(ancestors, process.parents(), key=len)
    return [process for process in ancestors if process.name() not in ("sh", "dash", "bash")][:2]


@pytest.mark.parametrize("which", [0, 1], ids=["worker", "main"])
def test_a_killed_ansible_process_is_not_the_hosts_failure(project, cluster, ansible, which):
    work = one_step(project, 2)
    run = start_held(project, cluster, work, 2, in_flight=2)
    runner = cluster[work.began["node1"][0]]
    ansible_processes_over(runner, "node1")[which].send_signal(signal.SIGKILL)
    (work.directory / "node2.held").unlink()
    result = run.wait()
    assert (result.status, result.states) == (3, {"lost": "node1", "changed": "node2"})
    runner.wait_for_clean()


@pytest.mark.parametrize(
    "noise",
    ["exec yes 'not a record'", "exec cat /dev/zero", "exec cat /dev/zero >&2"],
    ids=["lines", "endless", "stderr"],
)
def test_a_flooding_runner_costs_bounded_memory_and_only_itself(project, cluster, noise):
    cluster.runners(1)
    cluster.add_server("svc2", settings=[f"ForceCommand {noise}"])
    work = one_step(project, 2).hold("node1")
    run = project.start("-w", "node[1-2]", "--runners", "svc[1-2]", "--runner-timeout", 5)
    run.wait_until(lambda: "node1" in work.began and "svc2" in run.stderr, "the runner's dismissal")
    assert psutil.Process(run.pid).memory_info().rss < 500e6  # with room for the sanitizers
    work.release()
    result = run.wait()
    assert (result.status, result.states) == (0, {"changed": "node[1-2]"})
    assert len(result.stderr) < 20_000


@pytest.mark.parametrize("message", ['["beat",1]', REQUEST], ids=["beats", "requests"])
def test_a_runner_that_floods_with_valid_lines_holds_nobody_up(project, cluster, message):
    flood = f"echo; echo 'clushible launcher, protocol 1'; exec yes -- '- {message}'\n"
    command = f'sh -c "$SSH_ORIGINAL_COMMAND" <{project.write("flood", flood)}'
    cluster.runners(1)
    cluster.add_server("svc2", settings=[f"ForceCommand {command}"])
    one_step(project, 2)
    result = project.start("-w", "node[1-2]", "--runners", "svc[1-2]").wait(60)
    assert (result.status, result.states) == (0, {"changed": "node[1-2]"})
    assert "runner svc2: it floods the connection" in result.stderr


@pytest.mark.parametrize("place", ["serve", "supervise_batch"])
def test_a_fork_that_fails_costs_only_its_attempt(project, place):
    scarce = f"""
        import errno, os, traceback
        def fork(real=os.fork):
            callers = [frame.name for frame in traceback.extract_stack()[-3:]]
            if callers == ["{place}", "fork_for", "fork"] and not os.path.exists("refused"):
                os.mkdir("refused")
                raise OSError(errno.EAGAIN, "no more processes")
            return real()
        os.fork = fork
        """
    one_step(project, 1)
    site = project.write("site/sitecustomize.py", scarce).parent
    result = project.run("-w", "node1", env={"PYTHONPATH": str(site)})
    assert (result.status, result.states) == (0, {"changed": "node1"})
    assert "no more processes" in result.report["attempts"][0]["fault"]


def test_old_warnings_are_not_given_as_the_cause_of_a_later_death(project):
    work = one_step(project, 1).hold("node1")
    words = '#!/bin/sh\necho an old warning >&2\nansible-playbook "$@" &\necho $! >pid\nwait $!\n'
    run = project.start("-w", "node1", "--playbook-cmd", project.write("wrap", words, mode=0o755))
    run.wait_until(lambda: work.began, "the host")
    psutil.Process(int((project / "pid").read_text())).kill()
    result = run.wait()
    assert (result.status, result.states) == (3, {"lost": "node1"})
    assert "exited with status 137" in result.stdout and "old warning" not in result.stdout


def test_a_stream_cut_inside_a_record_keeps_what_came_before(project, cluster):
    cutter = project.write(
        "cutter",
        """
        #!/usr/bin/python3
        import os, subprocess
        command = os.environ["SSH_ORIGINAL_COMMAND"]
        child = subprocess.Popen(command, shell=True, stdout=subprocess.PIPE)
        while data := child.stdout.read1():
            before, found, _ = data.partition(b"cut here")
            os.write(1, before)
            if found:
                break
        """,
        mode=0o755,
    )
    last = {"fail": {"msg": "{{ 'cut' }} here"}}
    script(project, 1, play(Step(project, "work"), last))
    runners = cluster.runners(1, settings=[f"ForceCommand {cutter}"])
    result = project.run("-w", "node1", "--runners", runners, "--runner-timeout", 5)
    assert (result.status, result.states) == (3, {"lost": "node1"})
    assert result.hosts["node1"]["changed"] == 1


def test_a_runner_is_sized_by_its_descriptors(project):
    one_step(project, 40)

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    result = project.run("-w", "node[1-40]", preexec_fn=few_descriptors)
    assert (result.status, result.states) == (0, {"changed": "node[1-40]"})
    assert result.report["runners"][0]["forks"] < 32
