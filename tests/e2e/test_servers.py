"""A partial run needs the servers that the playbook prepares before other hosts use them."""

import json

import pytest
from harness.scripted import play


@pytest.mark.parametrize(
    "plays",
    [
        """
        - hosts: all
          gather_facts: false
          tasks:
            - {copy: {content: "", dest: "{{ playbook_dir }}/up"}, when: "'last' in group_names"}
            - {command: "test -e {{ playbook_dir }}/up", changed_when: false}
        """,
        """
        - {hosts: last, gather_facts: false, tasks: [copy: {content: "", dest: "{{ up }}"}]}
        - hosts: all
          gather_facts: false
          tasks:
            - {shell: "test -e {{ up }} && echo {{ groups.last[0] }}", changed_when: false}
        """,
    ],
    ids=["in its play", "in an earlier play"],
)
def test_a_server_goes_before_the_hosts_that_use_it(project, plays):
    project.inventory("node[1:3]\n[last]\nnode4\n[all:vars]\nup={{ playbook_dir }}/up")
    project.playbook(plays)
    refused = project.run("-w", "node1", "--within", "node[1-4]")
    assert (refused.status, refused.report) == (1, None) and "node4" in refused.stderr
    assert project.command("hold", "node4", "--reason", "repair").status == 0
    assert project.run("-a", "--partition-only").status == 0
    assert project.command("release", "node4").status == 0
    assert project.run("-a", "--canary", "1").states == {"ok": "node[1-3]", "changed": "node4"}
    assert project.run("-w", "node1", "--within", "node[1-4]").states == {"ok": "node1"}


def test_a_server_goes_first_though_the_task_that_names_it_leaves_it_out(project):
    project.inventory(4)
    look = {"stat": {"path": "/net/node4/a"}, "when": "inventory_hostname != 'node4'"}
    plays = play({"command": "export"}, hosts="node4"), play(look, {"command": "mount -a"})
    project.playbook(json.dumps(plays))
    refused = project.run("-w", "node1", "--within", "node[1-4]", "--partition-only")
    assert refused.status == 1 and "node4" in refused.stderr


def test_too_few_canaries_for_the_servers_are_refused_with_their_number(project):
    project.inventory("node[1:3]\n[servers]\nnode[4:5]")
    tasks = """[{command: start, when: "'servers' in group_names"}, command: use]"""
    project.playbook(f"- {{hosts: all, gather_facts: false, tasks: {tasks}}}")
    refused = project.run("-a", "--canary", "1")
    assert refused.status == 1 and "--canary 2" in refused.stderr.replace("=", " ")


ON_DISKS = {"command": "export", "when": "'disks' in group_names"}
ELSEWHERE = {"when": "'disks' not in group_names"}
USE = {"command": "mount {{ groups.disks | join(':') }}"}


def write_of(content):
    return [{"copy": {"content": content, "dest": "/etc/a"}}, {"command": "restart"}]


@pytest.mark.parametrize(
    "plays, is_needed",
    [
        ([("all", [ON_DISKS, USE])], True),
        ([("disks", [{"command": "export"}]), ("compute", [USE])], True),
        ([("all", [ON_DISKS, *write_of("{{ groups['disks'] }}")])], True),
        ([("all", [ON_DISKS, *write_of("{{ stores }}")])], True),
        ([("disks", [{"command": "export"}]), ("all", [{**USE, **ELSEWHERE}])], True),
        ([("all", [USE, ON_DISKS])], False),
        ([("all", [{**ON_DISKS, **ELSEWHERE}, USE])], False),
        ([("all", [ON_DISKS, *write_of("node[1-7],{{ groups.disks }}")])], False),
        ([("all", [ON_DISKS, {"command": "restart"}])], False),
        ([("all", [ON_DISKS, {**ON_DISKS, **USE}, {"command": "restart"}])], False),
        ([("all", [ON_DISKS, *write_of("{{ groups.disks + groups.compute }}")])], False),
        (
            [("all", [ON_DISKS, *write_of("{{ inventory_hostname in (groups.disks or []) }}")])],
            False,
        ),
    ],
)
def test_a_larger_group_goes_first_only_if_others_name_it(project, plays, is_needed):
    project.inventory(
        "[compute]\nnode[1:7]\n[disks]\nio[1:5]\n[all:vars]\nstores=io1,io2,io3,io4,io5"
    )
    project.playbook(json.dumps([play(*tasks, hosts=hosts) for hosts, tasks in plays]))
    result = project.run("-w", "node1", "--within", "node[1-7],io[1-5]", "--partition-only")
    assert (result.status, "io[1-5]" in result.stderr) == (int(is_needed), is_needed)
