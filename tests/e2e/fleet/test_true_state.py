"""`hosts` and --stale call a host up to date only if it is."""

import json

import pytest
from harness.git import commit
from harness.scripted import Step, play, script
from harness.systemd import Node
from harness.tree import ANSIBLES

ALL = ["-w", "node[1-2]"]
UNATTENDED = {"CLUSHIBLE_UNATTENDED": "1"}
BEHIND = "the project has changed since the last success"


def stale(project, *args):
    """The hosts that a pass has worked on."""
    report = project.run(*ALL, "--stale", "24h", *args).report
    return sorted(report["hosts"]) if report else []


def records(project):
    return json.loads(project.command("hosts", "--json").stdout)["playbooks"][0]["hosts"]


def test_an_edit_to_host_vars_concerns_that_host_and_its_readers(project):
    project.write("host_vars/node1.yml", "motd: a")
    script(project, 2, play({"debug": {"var": "motd"}}))
    project.run(*ALL)
    assert BEHIND not in project.command("hosts").stdout
    project.write("host_vars/node1.yml", "motd: b")
    assert f"node1: {BEHIND}" in project.command("hosts").stdout
    assert stale(project) == ["node1"]
    assert BEHIND not in project.command("hosts").stdout

    project.write("group_vars/all.yml", "new: file")
    assert project.command("hosts", "--stale", "7d", "--nodeset").stdout == "node[1-2]\n"
    script(project, 2, play({"debug": {"var": "hostvars.node1.motd"}}))
    project.run("-w", "node1")
    assert [entry["project_changed"] for entry in records(project).values()] == [False, True]
    stale(project)
    project.write("host_vars/node1.yml", "motd: c")
    assert stale(project) == ["node1", "node2"]


READS = """
- import_playbook: plays/more.yml
- hosts: all
  gather_facts: false
  vars: {folder: conf, motd: conf/motd, out: "{{ playbook_dir }}/out/{{ inventory_hostname }}"}
  vars_files: [settings.json]
  roles: [../outside/by_path]
  tasks:
    - debug: {msg: "{{ lookup('file', motd) }} {{ lookup('fileglob', folder ~ '.d/*.conf') }}"}
    - debug: {msg: "{{ lookup('first_found', ['conf/special', 'conf/usual']) }}"}
    - {debug: , when: "(playbook_dir ~ '/conf/flag') is exists"}
    - copy: {src: tree/, dest: "{{ out }}/"}
    - template: {src: "{{ folder }}/main.j2", dest: "{{ out }}/main"}
    - {shell: "date +%N > {{ out }}.time", delegate_to: localhost}
    - copy: {src: "{{ out }}.time", dest: "{{ out }}/time"}
    - debug: {msg: "{{ lookup('fileglob', 'out/*.time') }}"}
"""
EDITED = """
    plays/more.yml settings.json ../outside/by_path/defaults/main.yml conf/motd conf/usual tree/a/b
    conf/main.j2 conf/part.j2 conf.d/old.conf roles/site/files/beside
""".split()
NEW = "conf.d/new.conf conf/special tree/a/c conf/flag plays/host_vars/x plays/library/a.py".split()


def test_the_version_has_each_file_that_ansible_looks_for(project, ansible):
    project.inventory(2)
    project.playbook(READS)
    for name in (*EDITED, "roles/site/files/MANIFEST.json", "../outside/by_path/tasks/main.yml"):
        project.write(name, "[]" if "tasks" in name else "{}")
    project.write("plays/more.yml", json.dumps([play({"debug": None})]))
    project.write("conf/main.j2", "{% include 'part.j2' %}")

    def due():
        preview = project.run(*ALL, "--stale", "24h", "--partition-only", "-v")
        return "node[1-2]: stale" in preview.stderr

    assert project.run("-w", "node1", "--within", "node[1-2]", "--allow-partial").status == 0
    assert stale(project, "--allow-partial") == ["node2"]
    for name in ("README.md", "plays/other.yml", "conf/unread", "out/log"):
        project.write(name, "")
    assert stale(project) == []
    missed = []
    for name in (*EDITED, *NEW) if ansible == ANSIBLES[0] else (*EDITED[3::2], *NEW[2:4]):
        path = project / name
        before = path.read_text() if name in EDITED else None
        project.write(name, f"{before or ''}\n\n")
        missed += [name] * (not due())
        if before:
            path.write_text(before)
        else:
            path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
    assert missed == []
    assert not due()


def test_apply_refuses_after_an_edit_to_a_file_that_only_the_check_has_read(project):
    project.write("settings.json", "{}")
    change = {"debug": None, "changed_when": True}
    script(project, 2, play(change, vars_files=["settings.json"]))
    project.run(*ALL, "--check")
    project.write("settings.json", '{"edited": true}')
    refused = project.command("apply")
    assert refused.status == 1 and "settings.json (edited)" in refused.stderr
    project.write("settings.json", "{}")
    assert project.command("apply").status == 0
    project.write("settings.json", '{"edited": true}')
    assert f"node[1-2]: {BEHIND}" in project.command("hosts").stdout
    assert stale(project) == ["node1", "node2"]
    assert stale(project) == []


def test_an_edit_during_a_run_counts_though_it_is_undone(project):
    work = Step(project, "work").hold("node1")
    script(project, 2, play(work))
    template = project.write("templates/motd.j2", "a")
    running = project.start(*ALL)
    running.wait_until(lambda: work.began, "a host")
    template.write_text("b")
    template.write_text("a")
    work.release()
    assert running.wait().status == 0
    assert stale(project) == ["node1", "node2"]


def test_any_later_run_runs_an_owed_handler(project):
    work, restart = Step(project, "work").fail("node2"), Step(project, "restart")
    edit = {"debug": None, "changed_when": f"'{work.directory}/node2.broken' is exists"}
    script(project, 2, play({**edit, "notify": "restart"}, work, handlers=[restart.task]))
    assert project.run(*ALL).status == 2
    work.release()
    assert stale(project) == ["node2"]
    assert sorted(restart.ended) == ["node1", "node2"]
    assert records(project)["node2"]["owed_handlers"] == []


def test_an_uncommitted_edit_is_marked(project):
    script(project, 2, play({"debug": None}))
    commit(project)
    assert project.run(*ALL).report["edited"] is False
    script(project, 2, play({"debug": {"msg": "edited"}}))
    result = project.run(*ALL)
    assert result.report["edited"] and " with edits" in result.stdout
    assert " with edits" in project.command("hosts").stdout


def test_cron_is_told_of_one_error_once(project):
    project.inventory(2)

    def complaint(playbook):
        project.playbook(playbook)
        result = project.command("site.yml", *ALL, "--stale", "24h", "--quiet", env=UNATTENDED)
        return result.status, bool(result.stderr)

    broken, whole = "- hosts: [", json.dumps([play({"debug": None})])
    passes = [complaint(text) for text in (broken, broken, whole, broken)]
    assert passes == [(1, True), (1, False), (0, False), (1, True)]


@pytest.mark.parametrize("is_unexpected", [True, False])
def test_a_reboot_between_two_tasks_leaves_a_host_stale(project, cluster, is_unexpected):
    project.write("inventory.ini", "node1 ansible_python_interpreter=/usr/bin/python3")
    wait = Step(project, "wait", delegate_to="localhost").hold("node1")
    after = {"ping": None} if is_unexpected else {"wait_for_connection": None}
    project.playbook(json.dumps([play({"ping": None}, wait.task, after, {"ping": None})]))
    node = Node(cluster, "node1").boot()
    running = project.start("-w", "node1", "-e", "ansible_user=root", "--verbose")
    running.wait_until(lambda: wait.began, "the second task")
    node.boot()
    wait.release()
    result = running.wait()
    assert result.status == 0
    assert ("node1 rebooted between two tasks" in result.stdout) == is_unexpected
    assert records(project)["node1"]["rebooted"] == is_unexpected
    assert (records(project)["node1"]["last_success"] is None) == is_unexpected
