"""The node's shortcuts give what the real module gives, and do what it does."""

import collections
import json
import os
import random

import pytest
from harness.scripted import play
from harness.systemd import Node
from harness.tree import TOP

from .module_cases import module_tasks
from .package_cases import SET_UP_APT, SET_UP_DNF, apt_tasks, dnf_tasks, make_packages, shell
from .test_real_nodes import DNF, both_give

COMPARED = TOP / "runner/clushible_runner/targets/compared.txt"
RECORD = os.environ.get("CLUSHIBLE_TEST_RECORD")  # a file like compared.txt, to add to
IS_FULL = bool(os.environ.get("CLUSHIBLE_TEST_FULL"))
SEEDS = range(int(os.environ.get("CLUSHIBLE_TEST_SEEDS", 1)))
RESIDENT = "blockinfile file find getent group lineinfile ping replace slurp stat user".split()


@pytest.fixture
def node(project, cluster, tmp_path):
    project.write(
        "inventory.ini", "node1 ansible_user=root ansible_python_interpreter=/usr/bin/python3"
    )
    node = Node(cluster, "node1")
    node.add(make_packages(tmp_path))
    return node


def compare(project, tasks, **keywords):
    """How many calls of each module took each way."""
    project.playbook(json.dumps([play(*tasks, ignore_errors=True, **keywords)]))
    log = project / "compared"
    result = project.run("-w", "node1", "-v", env={"ANSIBLE_CLUSHIBLE_TEST_COMPARE": str(log)})
    rows = [line.split() for line in log.read_text().splitlines()]
    ways = collections.Counter((name.split(".")[-1], way) for _, name, way in rows)
    print(ways)
    assert result.status == 0 and [way for way in ways if way[1] == "different"] == []
    return ways, {(digest, name) for digest, name, way in rows if way != "real"}


def are_listed(payloads, ansible):
    if RECORD:
        with open(RECORD, "r+") as file:
            new = {f"{digest} {name}\n" for digest, name in payloads}.difference(file)
            file.writelines(sorted(new))
    listed = {tuple(line.split()) for line in open(RECORD or COMPARED)}
    assert payloads <= listed, f"{ansible} has passed; see docs/internals/fork-server.md to record"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("module, tasks", [("apt", apt_tasks), ("dnf", dnf_tasks)])
def test_an_answer_equals_the_real_modules(project, ansible, node, module, tasks, seed):
    node.boot()
    common = DNF if module == "dnf" else {}
    made = tasks(random.Random(seed), 16 if IS_FULL else 1)
    ways, payloads = compare(project, made, vars={"common": common})
    assert ways[module, "answer"] >= 6 and ways[module, "real"] >= 6
    are_listed(payloads, ansible)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_module_in_the_resident_gives_what_a_fresh_fork_gives(project, ansible, node, seed):
    node.boot()
    tasks = module_tasks(random.Random(seed), 10 if IS_FULL else 2)
    ways, payloads = compare(project, tasks, vars={"ansible_pipelining": seed % 2 == 1})
    assert all(ways[module, "resident"] for module in RESIDENT)
    assert ways["setup", "fork"] and ways["service_facts", "fork"]
    assert ways["systemd", "resident"] + ways["systemd_service", "resident"] >= 8
    are_listed(payloads, ansible)


def test_a_missing_file_fails_in_the_resident_as_in_a_fresh_fork(project, ansible, node):
    node.boot()
    calls = {
        "file": {"state": "file", "mode": "a-s"},
        "lineinfile": {"line": "a"},
        "replace": {"regexp": "a"},
        "blockinfile": {"block": "a"},
    }
    tasks = [{name: {"path": "/none", **more}} for name, more in calls.items()]
    ways, _ = compare(project, [*tasks, {"file": {"path": "/etc", "state": "file"}}])
    assert ways == {("file", "real"): 1, **{(name, "resident"): 1 for name in calls}}


def test_the_nodes_log_and_marks_are_those_of_plain_ansible(project, ansible, node):
    tasks = [
        shell(SET_UP_APT + SET_UP_DNF + "sleep 1.1"),
        {"apt": {"name": "{{ item }}"}, "loop": ["plain", "held", "auto"]},
        {"apt": {"name": "plain"}, "no_log": True},
        {"dnf": {"name": "{{ item }}", **DNF}, "loop": ["plain", "giver"]},
        {"stat": {"path": "/{{ item }}"}, "loop": ["etc", "none"]},
    ]
    lines = r"journalctl | grep -Po 'ansible-\S*(apt|dnf|stat)\[.*' | sed 's/\[[0-9]*]//'"
    look = f"journalctl --sync; {lines}; apt-mark showauto auto; ls /tmp/ansible* ~/.ansible/tmp"
    _, seen = both_give(project, node, play(*tasks), look=look)
    assert sum("Invoked with" in line for line in seen) == 7 and "auto" not in seen


def test_a_sites_module_of_the_same_name_runs_in_a_fork_of_its_own(project, ansible):
    project.inventory(1, ssh=True)
    project.write(
        "library/ping.py",
        """
        import os
        from ansible.module_utils.basic import AnsibleModule
        AnsibleModule({}).exit_json(pid=os.getpid())
        """,
    )
    tasks = [
        {"ping": None, "loop": [1, 2], "register": "own"},
        {"assert": {"that": "own.results[0].pid != own.results[1].pid"}},
        {"slurp": {"src": "/proc/self/stat"}, "loop": [1, 2], "register": "read"},
        {"set_fact": {"pids": "{{ read.results | map(attribute='content') | map('b64decode') }}"}},
        {"assert": {"that": "pids[0].split()[0] == pids[1].split()[0]"}},
    ]
    project.playbook(json.dumps([play(*tasks)]))
    assert project.run("-w", "node1").states == {"ok": "node1"}
    project.cluster["nodes"].wait_for_clean()
