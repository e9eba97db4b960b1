"""`hold` keeps every run off a host, and says so wherever that host is shown."""

import json

from harness import wait_until
from harness.scripted import Step, one_step, play, script

ALL = ["-w", "node[1-3]"]
UNATTENDED = {"CLUSHIBLE_UNATTENDED": "1"}


def hold(project, nodes, *more):
    return project.command("hold", nodes, "--reason", 'bad "memory"', *more)


def test_no_run_touches_a_held_host_and_it_is_stale_on_release(project, tmp_path):
    work = one_step(project, 3)
    project.run(*ALL)
    assert hold(project, "node[2-3]", "--for", "2h").status == 0
    assert project.command("release", "node3").status == 0
    result = project.run(*ALL)
    assert (result.status, result.states) == (3, {"changed": "node[1,3]", "locked": "node2"})
    assert "node2: locked: held by " in result.stdout and 'bad "memory"' in result.stdout
    assert project.run(*ALL, "--check").states["locked"] == "node2"
    assert project.command("-w", "node2", "-m", "ping", report=True).states == {"locked": "node2"}

    project.write("group_vars/all.yml", "edited: true")
    cron = [*ALL, "--stale", "24h", "--report", tmp_path / "m.prom"]
    result = project.run(*cron, env=UNATTENDED)
    assert (result.status, result.states) == (0, {"changed": "node[1,3]"})
    assert "node2: held by " in result.stdout and project.run(*cron).report is None
    assert 'reason="bad \\"memory\\"",until="20' in (tmp_path / "m.prom").read_text()
    assert "node2: held by " in project.command("hosts").stdout
    (held,) = json.loads(project.command("hosts", "--json").stdout)["holds"]
    assert (held["hosts"], held["reason"]) == ("node2", 'bad "memory"') and held["until"]
    assert project.command("nodeset", "-f", "@fleet:held").stdout == "node2\n"

    assert len(work.began["node2"]) == 1
    project.command("release", "@fleet:held")
    assert project.run(*cron).states == {"changed": "node2"}


def test_a_hold_ends_by_itself(project):
    one_step(project, 3)
    hold(project, "node1", "--for", 1)
    wait_until(lambda: "held" not in project.command("hosts").stdout, "the end of the hold")
    assert project.run(*ALL).status == 0


def test_a_held_host_is_read_but_run_once_does_not_change_it(project):
    names = {"debug": {"msg": "{{ ansible_play_hosts_all | join }}"}, "run_once": False}
    script(project, 3, play(names))
    hold(project, "node1")
    assert "node[2-3]: ok [debug at site.yml:4]: node1node2node3" in project.run(*ALL).stdout
    once = Step(project, "once", run_once=True)
    script(project, 3, play(once))
    refused = project.run(*ALL)
    assert refused.status == 1 and "run_once needs to change node1" in refused.stderr
    assert not once.began


def test_wrong_input_holds_nothing(project):
    one_step(project, 3)
    for words, complaint in [
        (["hold", "node1"], "--reason"),
        (["hold", "--reason", "x"], "name the hosts"),
        (["hold", "node[1-", "--reason", "x"], "node[1-"),
        (["hold", "node1,node01", "--reason", "x"], "node01 is not in the inventory"),
        (["hold", "node1", "--reason", "x", "--for", "soon"], "soon"),
        (["release", "node1"], "node1 has no hold"),
        (["site.yml", *ALL, "--max-drained", 2], "needs --drain"),
        (["site.yml", *ALL, "--drain", "slurm", "--max-drained", 0], "--max-drained 0"),
    ]:
        refused = project.command(*words)
        assert refused.status == 1 and complaint in refused.stderr
    assert "held" not in project.command("hosts").stdout
