"""Which hosts a run takes: groups of both kinds, host lists, exclusions and the site's guards."""

import json

import pytest
from harness.scripted import one_step

RACKS = """
[compute:children]
r1
r2
[r1]
node[1:3]
[r2]
node[4:6]
[gpu:children]
a100
[a100]
node6
[io]
node7
"""

# Each reading has one host more than the one before.
GROWING = """#!/bin/sh
echo "$CLUSHIBLE_TEST_RUNNER" >> "$0.read"
hosts=$(seq -f '"node%g"' -s, $((3 + $(wc -l < "$0.read"))))
echo '{"cloud": {"hosts": ['$hosts'], "vars": VARS}, "_meta": {"hostvars": {}}}'
"""


@pytest.fixture
def work(project):
    work = one_step(project, RACKS)
    project.write("g/groups.conf", "[Main]\ndefault: site\nautodir: $CFGDIR\n[st]\nmap: exit 1\n")
    project.write("g/site.yaml", "site:\n  io: node[1-2]\n  spare:\n  all: node[1-5]\n")
    project.config.write_text(f'[clushible]\ngroups_dir = "{project / "g"}"\n')
    return work


def test_groups_of_both_kinds_choose_the_hosts_that_run(project, cluster, work):
    flags = ["-x", "@io,@spare", "--runners", cluster.runners(2), "-v"]
    result = project.run("-w", "@compute!@gpu", *flags)
    assert (result.status, sorted(work.began)) == (0, ["node3", "node4", "node5"])
    assert "@compute is @inventory:compute" in result.stderr
    assert "@io is @site:io, which hides @inventory:io" in result.stderr


@pytest.mark.parametrize(
    "flags, hosts",
    [
        ("-a -x node2", "node[1,3-5]"),
        ("--hostfile list -w node7", "node[1-2,5,7]"),
        ("-w -", "node[3-4]"),
        ("-w @inventory:* -x -", "node[1-2,5-7]"),
        ("-w @compute --limit r2:!gpu", "node[4-5]"),
    ],
)
def test_ways_to_name_targets(project, work, flags, hosts):
    (project / "list").write_bytes("node[1-2]# rack 1\r\n\r\nnode5\r\n".encode("utf-16"))
    result = project.run(*flags.split(), "--partition-only", "-n", 1, input="node3 node4\n")
    assert (result.status, result.stdout.split()[-1]) == (0, hosts)


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("-w @compute -x @st:drained", "group '@st:drained': exit status 1"),
        ("-w @compute -x @gpus", "did you mean 'gpu'?"),
        ("-w @compute -x gpu", "for the group, write @gpu"),
        ("-w Node01.example.org", "it has node1, and names must match in full"),
        ("-w @spare", "'@spare' names no host"),
        ("-w @compute --protected @gpu", "node6 is protected"),
        ("-w @compute --valid-targets @r1", "node[4-6] (3 hosts) are outside valid_targets"),
    ],
)
def test_a_doubtful_selection_starts_nothing(project, work, flags, cause):
    result = project.run(*flags.split())
    assert (result.status, work.began) == (1, {})
    assert cause in result.stderr


def test_a_dynamic_inventory_is_read_once_for_all_runners(project, cluster, ansible):
    variables = json.dumps({"ansible_connection": "local"})
    project.write("cloud", GROWING.replace("VARS", variables), 0o755)
    project.playbook(
        "- {hosts: all, gather_facts: no, tasks: [assert: {that: groups.cloud|length == 4}]}"
    )
    result = project.run("-i", "cloud", "-w", "@cloud", "--runners", cluster.runners(2), "-n", 4)
    assert (result.status, result.states) == (0, {"ok": "node[1-4]"})
    assert {host["runner"] for host in result.hosts.values()} == {"svc1", "svc2"}
    assert len((project / "cloud.read").read_text().split()) == 1


def test_the_last_runs_states_are_groups(project, work):
    work.fail("node2")
    assert project.run("-w", "node[1-3]").status == 2
    assert project.run("-w", "@r1!@last:failed").states == {"changed": "node[1,3]"}
