"""Runs, locks and history with everything on NFS: `sudo .ci/full nfs`."""

import subprocess
import sys
from pathlib import Path

import pytest
from harness.scripted import Step, nodes, one_step, play, script
from harness.waiting import wait_until

VERSIONS = pytest.mark.parametrize("version", ["vers=3", "vers=4.2"])


def serve_with(threads):
    subprocess.run(["rpc.nfsd", str(threads)], check=True)


@VERSIONS
def test_a_second_controller_sees_the_locks_and_the_run(mount, version):
    site = mount(f"{version},lookupcache=none")  # for the steps' own files
    project, elsewhere = site.project, {"MACHINE": "2"}
    work, elect = Step(project, "work").hold("node1").fail("node2"), Step(project, "elect")
    script(project, 2, play(work, {**elect.task, "run_once": True}))
    run = project.start("-w", "node[1-2]", *site.runners, "--nsets", 2)
    run.wait_until(lambda: "node1" in work.began and "node2" in work.ended, "both hosts")

    refused = project.run("-w", "node1", "--on-locked", "fail", env=elsewhere)
    assert refused.status == 1 and "on svc1" in refused.stderr
    run.wait_until(lambda: "work" in project.command("status", env=elsewhere).stdout, "status")
    (work.directory / "node1.held").unlink()
    assert run.wait().states == {"changed": "node1", "failed": "node2"}

    work.release()
    retried = project.command("retry", report=True, env=elsewhere)
    assert (retried.status, retried.states) == (0, {"changed": "node2"})
    assert not list((site.served / "tmp").iterdir())
    assert not list((project.state / "locks").glob("*.claim"))


def test_locks_hold_between_mounts_that_the_server_takes_for_one_client(mount):
    site = mount("vers=4.2,lookupcache=none", is_one_client=True)
    work = one_step(site.project, 1).hold("node1")
    run = site.project.start("-w", "node1")
    run.wait_until(lambda: work.began, "the first run")
    refused = site.project.start("-w", "node1", "--on-locked", "fail", env={"MACHINE": "2"})
    wait_until(lambda: refused.process.poll() or len(work.began["node1"]) > 1, "the second run")
    work.release()
    assert (refused.wait().status, run.wait().status, len(work.began["node1"])) == (1, 0, 1)


def test_nolock_is_refused_for_the_state_and_harmless_for_tmpdir(mount, tmp_path):
    site = mount("vers=3,nolock,lookupcache=none")
    project, work = site.project, one_step(site.project, 2).hold("node1")
    refused = project.run("-w", "node1")
    assert refused.status == 1 and "/mnt/shared is mounted with nolock" in refused.stderr
    doctor = project.command("doctor")
    assert doctor.status == 1 and "/mnt/shared is mounted with nolock" in doctor.stdout

    local = ["--state-dir", tmp_path / "state"]
    run = project.start("-w", "node1", *local)
    run.wait_until(lambda: work.began, "the first run")
    assert project.run("-w", "node2", *local, env={"MACHINE": "2"}).status == 0
    work.release()
    assert run.wait().status == 0


@VERSIONS
def test_under_root_squash_a_run_works_and_doctor_explains_the_history(mount, version):
    site = mount(version, "squashed")
    script(site.project, 2, play({"command": "true"}))
    result = site.project.run("-w", "node[1-2]", *site.runners)
    assert (result.status, result.states) == (0, {"changed": "node[1-2]"})
    doctor = site.project.command("doctor")
    assert doctor.status == 1 and "root_squash" in doctor.stdout


def test_a_server_that_stalls_costs_time_and_no_host(mount):
    site = mount("vers=3,timeo=10,lookupcache=none")
    work, later = Step(site.project, "work").hold(*nodes(1, 2)), Step(site.project, "later")
    script(site.project, 2, play(work, later))
    run = site.project.start("-w", "node[1-2]", *site.runners, "--nsets", 2)
    run.wait_until(lambda: len(work.began) == 2, "both hosts")
    serve_with(0)
    try:
        work.release()
        with pytest.raises(subprocess.TimeoutExpired):
            run.process.wait(10)
    finally:
        serve_with(4)
    result = run.wait()
    assert (result.status, result.states) == (0, {"changed": "node[1-2]"})
    assert sorted(later.ended) == nodes(1, 2)


RENDERS_ONCE = """
- hosts: all
  gather_facts: false
  tasks:
    - {stat: {path: "{{ playbook_dir }}/key"}, delegate_to: localhost, register: before}
    - copy: {content: secret, dest: "{{ playbook_dir }}/key"}
      delegate_to: localhost
      run_once: true
      when: not before.stat.exists
    - copy: {src: key, dest: "{{ playbook_dir }}/key.{{ inventory_hostname }}"}
"""


@VERSIONS
def test_a_file_that_one_runner_makes_is_seen_by_one_that_found_it_missing(mount, version):
    site = mount(version)
    site.project.inventory(2)
    site.project.playbook(RENDERS_ONCE)
    result = site.project.run("-w", "node[1-2]", *site.runners)
    assert result.states == {"changed": "node[1-2]"}
    assert len({host["runner"] for host in result.hosts.values()}) == 2
    assert [path.read_text() for path in site.project.directory.glob("key.*")] == ["secret"] * 2


@VERSIONS
def test_a_node_knows_its_mounts_and_exports(mount, version, tmp_path):
    site = mount(version)
    ask = "import sys; from clushible_runner.forkserver import mounts, sharing\n"
    ask += "mounts.LOCAL_KINDS.add(b'hostfs')\n"  # this kernel's root stands in for a disk
    ask += "print(*sharing.private_among([[path] for path in sys.argv[1:]]))"
    paths = [tmp_path / "own", "/mnt/1/project", site.served / "project", "/mnt/*"]
    runner = Path(__file__).resolve().parents[2] / "runner"
    said = subprocess.check_output([sys.executable, "-Bc", ask, *paths], cwd=runner, text=True)
    assert said.split() == ["True", "False", "False", "False"]
