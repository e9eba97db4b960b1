"""Mitogen replaces the parts of Ansible that the accelerators wrap, and results stay the same."""

import json
import shutil

import pytest
from harness.scripted import play, script
from harness.tree import MITOGEN

pytestmark = pytest.mark.skipif(not MITOGEN.exists(), reason="needs Mitogen")


def test_mitogen_gives_the_same_recap(project, cluster):
    tasks = [
        {"command": "echo {{ inventory_hostname }}", "register": "first", "run_once": True},
        {"assert": {"that": "first.stdout == 'node1'"}},
        {"command": "test {{ inventory_hostname }} != node3"},
        {"shell": "grep -q mitogen /proc/$PPID/cmdline", "failed_when": False, "register": "is_in"},
        {"assert": {"that": "(is_in.rc == 0) == (wanted is defined)"}},
    ]
    script(project, 3, play(*tasks))
    flags = ["--runners", cluster.runners(2), "--mitogen", "-e", "wanted=1"]
    assert project.run("-w", "node[1-3]", *flags).recap == project.reference()


@pytest.mark.parametrize("asked_by", ["flag", "ansible.cfg"])
def test_files_travel_over_ssh(project, cluster, asked_by):
    project.inventory(2, ssh=True)
    project.write("motd.j2", "{{ inventory_hostname }}")
    project.write("greet", "#!/bin/sh\necho hello\n", 0o755)
    here = "{{ playbook_dir }}/out/{{ inventory_hostname }}"
    tasks = [
        {"setup": {"gather_subset": "!all"}},
        {"file": {"path": here, "state": "directory"}},
        {"template": {"src": "motd.j2", "dest": f"{here}/motd"}, "loop": ["changed", "same"]},
        {"copy": {"content": "c", "dest": f"{here}/c"}},
        {"fetch": {"src": f"{here}/motd", "dest": f"{here}/fetched", "flat": True}},
        {"script": "greet"},
    ]
    project.playbook(json.dumps([play(*tasks)]))
    expected = project.reference()
    shutil.rmtree(project / "out")

    flags = ["--mitogen"] if asked_by == "flag" else []
    if not flags:
        with open(project / "ansible.cfg", "a") as config:
            config.write(
                f"strategy = mitogen_linear\nstrategy_plugins = {MITOGEN}/plugins/strategy"
            )
    result = project.run("-w", "node[1-2]", "--runners", cluster.runners(2), "--nsets", 2, *flags)
    assert (result.states, result.recap) == ({"changed": "node[1-2]"}, expected)
    assert (project / "out/node2/fetched").read_text() == "node2"
