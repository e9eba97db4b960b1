"""Whatever the reason for a run on some of the hosts, they get the files of a run on all."""

import shlex

import pytest
from harness.sharing import of_a_whole_run, reboot, shared, sharing_nodes

NEEDS_ALL = """
- hosts: all
  gather_facts: false
  tasks:
    - {raw: "echo $HOME; touch ~/disk/touched", register: home}
    - debug: {msg: "{{ hostvars.node1.home.stdout }}"}
"""
ALL = ["-w", "node[1-3]"]
CRON = [*ALL, "--quiet", "--stale", "24h", "--skip-down", "--on-locked", "skip"]
UNATTENDED = {"CLUSHIBLE_UNATTENDED": "1"}


@pytest.fixture
def nodes(project, cluster):
    return sharing_nodes(project, cluster, 3)


def cron(project):
    """The states of one pass; none if it was idle."""
    result = project.run(*CRON, env=UNATTENDED)
    assert (result.status, result.stdout, result.stderr) == (0, "", "")
    return result.report and result.states


def test_cron_gives_a_rebooted_node_the_files_of_the_whole(project, nodes, ansible):
    assert cron(project) == {"changed": "node[1-3]"}
    reboot(nodes[2])
    preview = project.run(*CRON, "--partition-only").stdout
    assert "worked on: node3\n" in preview and "run once on: node1, for site.yml:" in preview
    assert cron(project) == {"changed": "node3"}
    assert shared(nodes) == of_a_whole_run(nodes)
    assert not (nodes[2].home / "disk/master").exists()
    assert cron(project) is None


def test_the_readers_of_a_new_key_are_stale(project, nodes):
    cron(project)
    reboot(nodes[0])
    assert cron(project) == {"changed": "node1"}
    assert "node[2-3]: what it has read of other hosts has" in project.command("hosts").stdout
    assert cron(project) == {"ok": "node1", "changed": "node[2-3]"}
    assert shared(nodes) == of_a_whole_run(nodes)
    assert cron(project) is None


def test_a_node_that_was_down_reaches_the_files_of_the_others(project, nodes):
    nodes[2].kill()
    assert cron(project) == {"changed": "node[1-2]", "unreachable": "node3"}
    assert "10.0.0.3" not in shared(nodes[:1])[0] and "node1,node2,node3" in shared(nodes[:1])[0]
    assert cron(project) is None
    nodes[2].start()
    assert cron(project) == {"changed": "node[1-3]"}
    assert shared(nodes) == of_a_whole_run(nodes)
    assert cron(project) is None


def test_a_node_that_answers_only_its_retry_leaves_its_readers_stale(project, nodes):
    nodes[2].kill()
    project.playbook(
        (project / "site.yml")
        .read_text()
        .replace("      args: {creates", "      delegate_to: node1\n      args: {creates")
    )
    running = project.start(*ALL, "--retries", 9, "--retry-pause", 1)
    running.wait_until(lambda: "trying 1 host again" in running.stderr, "the retry")
    nodes[2].start()
    assert "so all stay stale" in running.wait().stdout
    cron(project)
    assert shared(nodes) == of_a_whole_run(nodes)


def test_run_once_moves_only_where_a_whole_run_would_move_it(project, nodes):
    nodes[0].kill()
    result = project.run("-w", "node3", "--within", "node[1-3]")
    assert result.states == {"changed": "node3"}
    assert "run_once runs on node2, since node1 is down" in result.stdout
    assert (nodes[1].home / "disk/master").read_text() in shared(nodes[2:])[0]
    assert not (nodes[1].home / "disk/shared").exists()


@pytest.mark.parametrize("flags", [["--canary", 1], ["--waves", "@b,@a"]], ids=lambda f: f[0])
def test_passes_share_one_key_and_all_facts(project, cluster, nodes, flags):
    with open(project / "inventory.ini", "a") as inventory:
        inventory.write("\n[a]\nnode1\n[b]\nnode[2:3]\n")
    project.playbook((project / "site.yml").read_text().replace("args: {creates", "# {creates"))
    result = project.run(*ALL, "--runners", cluster.runners(2), *flags)
    assert (result.status, result.states) == (0, {"changed": "node[1-3]"})
    assert shared(nodes) == of_a_whole_run(nodes)


TEMPORARY = """
- hosts: all
  gather_facts: false
  tasks:
    - run_once: true
      delegate_to: localhost
      block:
        - {tempfile: , register: work}
        - copy: {content: "{{ ansible_play_hosts_all | join }}", dest: "{{ work.path }}"}
    - debug: {msg: "{{ lookup('file', work.path) }}"}
    - {file: {path: "{{ work.path }}", state: absent}, run_once: true, delegate_to: localhost}
"""


def test_each_pass_has_the_temporary_file_that_the_playbook_makes_and_removes(project):
    project.inventory(3)
    project.playbook(TEMPORARY)
    result = project.run(*ALL, "--canary", 1)
    assert (
        result.status == 0
        and "node[1-3]: ok [debug at site.yml:9]: node1node2node3" in result.stdout
    )
    assert not list(project.tmp.iterdir())
    project.run("-w", "node3", "--within", "node[1-3]")
    assert cron(project) is None


def test_retry_apply_and_converge_keep_the_whole(project, nodes):
    (nodes[2].home / "broken").touch()
    assert project.run(*ALL).states == {"changed": "node[1-2]", "failed": "node3"}
    (nodes[2].home / "broken").unlink()
    assert project.command("retry", report=True).states == {"changed": "node3"}
    assert shared(nodes) == of_a_whole_run(nodes)

    reboot(nodes[1])
    assert project.run(*ALL, "--check").states == {"ok": "node[1,3]", "changed": "node2"}
    assert project.command("apply", report=True).states == {"changed": "node2"}
    reboot(nodes[2])
    assert project.run(*ALL, "--converge").states == {"ok": "node[1-2]", "changed": "node3"}
    assert shared(nodes) == of_a_whole_run(nodes)


def test_a_limit_alone_is_ansibles_limit(project, nodes):
    project.run("-w", "node2")
    assert shared(nodes[1:2])[0].startswith("10.0.0.2 node2\nnode2 \n")


def test_what_only_a_run_gives_is_refused_by_hand_and_taken_in_unattended(project, nodes):
    project.playbook(NEEDS_ALL)
    part = ["-w", "node2", "--within", "node[1-3]"]
    refused = project.run(*part)
    assert refused.status == 1 and "site.yml:4: home of this raw" in refused.stderr
    assert not list(project.cluster.directory.glob("*/h/disk/touched"))
    advice = refused.stderr.partition("This would work:\n")[2].splitlines()[0]
    assert project.command(*shlex.split(advice)[1:]).status == 0
    assert project.run(*part, env=UNATTENDED).states == {"changed": "node[1-3]"}
    assert project.run(*part, "--allow-partial").states == {"failed": "node2"}


def test_the_targets_must_be_within(project, nodes):
    refused = project.run("-w", "node[1-2]", "--within", "node[2-3]")
    assert refused.status == 1 and "node1 is not in --within" in refused.stderr
