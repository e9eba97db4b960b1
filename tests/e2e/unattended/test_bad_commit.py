"""Under cron, a commit that has failed its canary reaches no further host."""

import os
import subprocess

import pytest
from harness.git import commit
from harness.scripted import play, script
from harness.tree import TOP

CRON = ["-w", "node[1-3]", "--transport", "git", "--canary", 1, "--stale", "24h", "--quiet"]


@pytest.fixture
def publish(project, tmp_path):
    def publish(version, fails_if="false"):
        write = {"raw": f"echo {version} > {tmp_path}/{{{{ inventory_hostname }}}}"}
        script(project, 3, play(write, {"raw": f"! {fails_if}"}))
        return commit(project)

    return publish


def cron(project, *args):
    return project.run(*CRON, *args, env={"CLUSHIBLE_UNATTENDED": "1"})


def versions(folder):
    return "".join((folder / f"node{number}").read_text().strip() for number in (1, 2, 3))


@pytest.mark.parametrize("cure", ["commit", "retry"])
def test_it_stops_at_the_canary_until_it_is_cured(project, publish, tmp_path, cure):
    good = publish(1)
    cron(project)
    (tmp_path / "fault").touch()
    bad = publish(2, f"test -e {tmp_path}/fault")
    failed = cron(project)
    told = f"commit {bad[:12]} failed on its canary node1, so cron gives hosts commit {good[:12]}"
    assert failed.status == 2 and told in failed.stdout and versions(tmp_path) == "211"

    (tmp_path / "node3").write_text("lost")
    later = cron(project, "--stale", "0.001")
    assert (later.status, later.stdout, later.stderr) == (0, "", "")
    assert versions(tmp_path) == "111" and told in project.command("hosts").stdout

    if cure == "commit":
        publish(2)
        assert "failed on its canary" not in project.command("hosts").stdout
    else:
        (tmp_path / "fault").unlink()
        assert project.command("retry", failed.report["run"]).status == 0
    assert cron(project).status == 0 and versions(tmp_path) == "222"
    assert "failed on its canary" not in project.command("hosts").stdout


def test_neither_a_success_elsewhere_nor_a_syntax_error_lets_it_spread(project, publish, tmp_path):
    publish(1)
    cron(project)
    publish(2, "test {{ inventory_hostname }} != node3")
    assert cron(project, "-x", "node[1-2]").status == 0
    assert "failed on its canary node1" in cron(project).stdout
    project.run("-w", "node3", "--transport", "git")
    assert cron(project).status == 0 and versions(tmp_path) == "111"

    project.playbook("- hosts: [")
    commit(project)
    (tmp_path / "node2").write_text("lost")
    assert "ERROR" in cron(project, "--stale", "0.001").stderr and versions(tmp_path) == "111"


def test_a_sick_node_does_not_condemn_the_commit_that_the_fleet_has(project, publish, tmp_path):
    publish(1, f"test -e {tmp_path}/{{{{ inventory_hostname }}}}.sick")
    cron(project)
    (tmp_path / "node1.sick").touch()
    failed = cron(project, "--stale", "0.001")
    assert failed.status == 2 and "cron gives hosts" not in failed.stdout


def test_the_example_walks_the_whole_way(project):
    env = {**project.env, "PATH": f"{project.binary.parent}{os.pathsep}{project.env['PATH']}"}
    how = {"env": env, "text": True, "stdin": subprocess.DEVNULL}
    output = subprocess.check_output([TOP / "examples/commit/walk"], **how)
    _, impact, merged, bad, later = output.split("\n== ")
    assert "r1n[1-3]: [Follow the site's clock]" in impact and "+server admin2 iburst" in impact
    assert "r1n[1-3]: changed [Follow the site's clock]" in merged
    assert "r1n[2-3]: not_run: the canary r1n1 did not succeed" in bad
    assert "failed on its canary r1n1" in later
