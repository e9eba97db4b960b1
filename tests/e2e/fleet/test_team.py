"""Several admins and cron on one state directory."""

import grp
import os
import stat

from harness.journal import Journal


def test_by_picks_crons_or_a_colleagues_runs(project):
    for number, (user, unattended) in enumerate([("ann", False), ("root", True), ("bob", False)]):
        journal = Journal([f"n{number}"], id=f"run{number}", user=user, unattended=unattended)
        journal.end(0, "failed")
        journal.save(project.state)
    for by, number in (("ann", 0), ("cron", 1)):
        assert project.command("show", "--nodeset", "--by", by).stdout == f"n{number}\n"
        assert project.command("nodeset", "-f", "@last:failed", "--by", by).stdout == f"n{number}\n"
        _, row = project.command("runs", "--by", by).stdout.splitlines()
        assert row.startswith(f"run{number} ")
        assert f"1 host of run run{number}" in project.command("retry", "--by", by).stderr
    assert "no run by root" in project.command("show", "--by", "root").stderr


def test_a_site_can_let_a_group_read_the_journals(project, marks):
    project.state.mkdir(0o700)
    project.run("-w", "node1")
    (private,) = project.state.glob("runs/*.journal")
    group = grp.getgrgid(1 if os.geteuid() == 0 else os.getegid())
    project.config.write_text(f'[history]\ngroup = "{group.gr_name}"\n')
    run = project.run("-w", "node1").report["run"]

    def access(path):
        return stat.S_IMODE(path.stat().st_mode), path.stat().st_gid

    files = [*project.state.glob(f"runs/{run}.*"), *project.state.glob("fleet/*")]
    assert list(map(access, files)) == [(0o640, group.gr_gid)] * 3
    for directory in ("", "runs", "fleet"):
        assert access(project.state / directory) == (0o750, group.gr_gid)
    assert access(private)[0] == 0o600
    refused = project.run("-w", "node2", "--journal-group", "no-such-group")
    assert refused.status == 1 and "node2" not in marks.touched()


def test_a_finished_host_is_free_and_not_stale_while_its_run_goes_on(project, marks):
    holder = project.start("-w", "node[1-2]", "-e", "hold=node2")
    holder.wait_until(lambda: len(marks.touched()) == 2, "the first task")
    cron = ["-w", "node[1-2]", "-e", "hold=node2", "--stale", "1h", "--on-locked", "skip"]
    assert project.run(*cron).report is None
    waiter = project.start("-w", "node1", "--on-locked", "wait")
    assert waiter.wait(60).states == {"changed": "node1"}
    assert "node2 is held by" in project.run("-w", "node2").stderr


def test_a_host_that_another_may_delegate_to_stays_locked(project, marks):
    project.playbook(marks.text + "    - {raw: 'true', delegate_to: node1}\n")
    holder = project.start("-w", "node[1-2]", "-e", "hold=node2", "--split", "free")
    finished = ["hosts", "--state", "changed", "--nodeset"]
    holder.wait_until(lambda: project.command(*finished).stdout == "node1\n", "the end of node1")
    assert "node1 is held by" in project.run("-w", "node1").stderr
