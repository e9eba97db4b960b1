"""One group after another, between the site's commands."""

import signal

import pytest
from harness import wait_until

RACKS = (
    "[rack10]\nnode[5:6]\n[rack2]\nnode[3:4]\n[rack1]\nnode[1:2]\n[gpu]\nnode4\n[spare]\nnode7\n"
)
BEFORE = 'echo "before $CLUSHIBLE_NODES" $(ls ../marks) >> ../log'
AFTER = (
    'echo "after $CLUSHIBLE_WAVE ok=$CLUSHIBLE_OK_NODES failed=$CLUSHIBLE_FAILED_NODES" >> ../log'
)


@pytest.fixture
def log(project, marks):
    project.inventory(RACKS)
    path = project.directory.parent / "log"
    path.touch()
    return lambda: path.read_text().splitlines()


def start(project, *args, before=BEFORE, after=AFTER):
    waves = ["--waves", "@rack*", "--before-wave", before, "--after-wave", after]
    return project.start("-w", "node[1-6]", *waves, *args)


def test_a_failed_wave_stops_the_rest_and_retry_goes_on_in_waves(project, cluster, marks, log):
    result = start(project, "-e", "broken=node4", "--runners", cluster.runners(2)).wait()
    assert result.status == 2
    assert result.states == {"changed": "node[1-3]", "failed": "node4", "not_run": "node[5-6]"}
    assert "wave @rack2 failed on node4" in result.stdout
    assert log() == [
        "before node[1-2]",
        "after rack1 ok=node[1-2] failed=",
        "before node[3-4] node1 node2",
        "after rack2 ok=node3 failed=node4",
    ]
    assert project.command("retry", "-e", "broken=none").status == 0
    assert log()[5::2] == ["after rack2 ok=node4 failed=", "after rack10 ok=node[5-6] failed="]


def test_a_failed_command_stops_the_rest_and_spoils_the_status(project, marks, log):
    result = start(project, "--quiet", before="echo cannot drain; exit 7").wait()
    assert (result.status, result.states) == (3, {"not_run": "node[1-6]"})
    assert "--before-wave of @rack1 exited with 7:\n    cannot drain" in result.stdout
    assert log() == ["after rack1 ok= failed=node[1-2]"]

    result = start(project, "-x", "node[3-6]", after="false").wait()
    assert (result.status, result.states) == (3, {"changed": "node[1-2]"})


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_after_command_runs_when_the_run_is_ended(project, marks, log, number):
    running = start(project, "-e", "hold=node1,node2")
    running.wait_until(marks.touched, "the first task")
    running.signal(number)
    wait_until(lambda: log()[1:] == ["after rack1 ok= failed=node[1-2]"], "the after-command")
    running.wait()
    assert len(log()) == 2


def test_the_locks_outlast_the_after_command_of_a_killed_run(project, marks, log):
    wait = "for i in $(seq 600); do [ -e ../over ] && break; sleep 0.1; done"
    running = start(project, "-e", "hold=node1", after=f"{AFTER}; {wait}")
    running.wait_until(marks.touched, "the first task")
    running.signal(signal.SIGKILL)
    wait_until(lambda: len(log()) == 2, "the after-command")
    second = ["-w", "node2", "--on-locked", "skip"]
    assert project.run(*second).states == {"locked": "node2"}
    project.write("../over", "")
    wait_until(lambda: project.run(*second).states == {"changed": "node2"}, "the end of the locks")


def test_ctrl_c_ends_the_wait_for_a_drain(project, marks, log):
    running = start(project, before="echo draining; sleep 300")
    running.wait_until(lambda: "--before-wave @rack1: draining" in running.stderr, "its output")
    running.signal(signal.SIGINT)
    assert running.wait(60).status == 128 + signal.SIGINT
    assert log() == ["after rack1 ok= failed=node[1-2]"] and not marks.touched()


def test_each_wave_sees_the_whole_play_and_a_check_runs_no_command(project, cluster, marks, log):
    project.playbook(
        """
        - hosts: all
          gather_facts: false
          tasks:
            - debug: {msg: "{{ ansible_play_hosts | sort | join('+') }}"}
        """
    )
    result = start(project, "--check", "--runners", cluster.runners(2)).wait()
    assert result.status == 0 and not log()
    assert result.stdout.count("+") == 5 and "node1+node2+node3+node4+node5+node6" in result.stdout
    result = start(project, "--check", "--allow-partial").wait()
    assert all(f"node{n}+node{n + 1}\n" in result.stdout for n in (1, 3, 5))
    assert "site.yml:4: ansible_play_hosts sees only the hosts of each pass" in result.stdout


def test_targets_in_no_wave_or_in_two_are_refused(project, marks, log):
    for flags, words in [
        (["-w", "node7"], "node7 is in no group of --waves"),
        (["--waves", "@gpu"], "node4 is in two waves, @rack2 and @gpu"),
        (["--waves", "@row*"], "no group matches '@row*'"),
    ]:
        result = start(project, *flags).wait()
        assert result.status == 1 and words in result.stderr
    assert "need --waves" in project.run("-w", "node1", "--after-wave", "true").stderr
    assert not log() and not marks.touched()
