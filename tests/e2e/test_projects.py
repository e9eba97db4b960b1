"""Projects as people write and call them: their environment, several playbooks, and no limit."""

import subprocess

import pytest

SAYS = """
- hosts: all
  gather_facts: false
  tasks:
    - copy:
        content: "{{ lookup('env', 'TOKEN') }} {{ lookup('config', 'DEFAULT_TIMEOUT') }}"
        dest: "{{ playbook_dir }}/said"
    - {fail: , tags: never_mind}
    - {own: }
    - {fail: , when: "inventory_hostname == 'build vm' and not q('fileglob', 'mended')"}
"""
UNLIMITED = """
- hosts: localhost
  gather_facts: false
  tasks:
    - assert: {that: ansible_limit is undefined}
    - add_host: {name: "new{{ item }}", groups: fresh}
      with_sequence: count=2
    - add_host: {name: "{{ lookup('pipe', 'echo late') }}", groups: fresh}
      when: late is defined
"""
UNREACHABLE_ONCE = """
import os
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        if os.path.exists("tried"):
            return {}
        os.mkdir("tried")
        return {"unreachable": True, "msg": "down"}
"""


def commit(project):
    for words in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm a"):
        subprocess.run(["git", *words.split()], cwd=project.directory, env=project.env, check=True)


def play_of(*tasks, keywords=""):
    return f"- {{hosts: all, gather_facts: false, {keywords} tasks: [{', '.join(tasks)}]}}"


def test_the_environment_goes_along_and_a_retry_keeps_to_it(project, cluster):
    project.inventory('node1\n"build vm"')
    project.playbook(SAYS)
    project.write("staging.cfg", "[defaults]\ninventory = inventory.ini\ntimeout = 77\n")
    project.write("modules/own.sh", "#!/bin/sh\necho {}\n")
    env = {"ANSIBLE_CONFIG": "staging.cfg", "ANSIBLE_SKIP_TAGS": "never_mind", "TOKEN": "s3cr3t"}
    words = ["-a", "--runners", cluster.runners(1), "-M", "modules", "--env", "TOKEN"]

    assert project.run(*words, env=env).in_state("failed") == ["build vm"]
    assert (project / "said").read_text() == "s3cr3t 77"
    assert not any(b"s3cr3t" in p.read_bytes() for p in project.state.rglob("*") if p.is_file())

    (project / "mended").touch()
    refused = project.command("retry", env={**env, "TOKEN": "other"})
    assert refused.status == 1 and "in TOKEN; set it as it was" in refused.stderr
    assert list(project.command("retry", env=env, report=True).hosts) == ["build vm"]

    env["ANSIBLE_CONFIG"] = "nosuch.cfg"
    assert "ANSIBLE_CONFIG names 'nosuch.cfg'" in project.run(*words, env=env).stderr
    result = project.run(*words, "--no-forward-env", "--start-at-task", "nosuch", env=env)
    assert result.status == 0 and 'No matching task "nosuch"' in result.stderr


def test_no_limit_with_several_playbooks(project, cluster):
    project.inventory(2)
    project.playbook(UNLIMITED, "first.yml")
    fails = "{fail: , when: inventory_hostname == 'new2'}"
    project.playbook(f"- {{hosts: 'compute:fresh', gather_facts: false, tasks: [{fails}]}}")
    project.playbook("- {hosts: all, gather_facts: false, tasks: [debug: ]}", "last.yml")
    words = ["--no-limit", "--runners", cluster.runners(2), "first.yml", "site.yml", "last.yml"]

    result = project.command(*words, report=True)
    assert result.recap == project.reference("site.yml", "last.yml", playbook="first.yml")
    assert result.in_state("failed") == ["new2"]
    assert "new1 is protected" in project.command(*words, "--protected", "new1").stderr
    late = project.command(*words, "-e", "late=1", report=True).recap
    assert late == project.reference("site.yml", "last.yml", "-e", "late=1", playbook="first.yml")
    assert "late" in late


def test_ship_sends_untracked_paths(project, cluster):
    project.inventory(1)
    project.playbook("- {hosts: all, gather_facts: false, roles: [installed]}")
    commit(project)
    words = ["-a", "--runners", cluster.runners(1), "--transport", "git", "--ship", "roles"]
    for task, state in (("- fail:", "failed"), ("- debug:", "ok")):
        project.write("roles/installed/tasks/main.yml", task)
        result = project.run(*words)
        assert result.states == {state: "node1"}
        assert "uncommitted" not in result.stderr


def test_the_retry_file_lists_the_failed_hosts_of_all_batches(project, cluster):
    project.inventory(4)
    project.playbook(play_of("{fail: , when: inventory_hostname != 'node2'}"))
    env = {"ANSIBLE_RETRY_FILES_ENABLED": "1"}
    # Without --nsets, a runner that measures slower might get only the host that does not fail.
    result = project.run("-a", "--runners", cluster.runners(2), "--nsets", 2, env=env)
    assert {result.hosts[host]["runner"] for host in result.in_state("failed")} == {"svc1", "svc2"}
    assert (project / "site.retry").read_text() == "node1\nnode3\nnode4\n"


@pytest.mark.parametrize("order", ["inventory", "reverse_inventory", "sorted"])
def test_with_one_fork_hosts_start_in_the_order_of_the_play(project, order):
    project.inventory("b\nnode9\na\nnode10")
    log = "{{ lookup('pipe', 'echo ' ~ inventory_hostname ~ ' >> started') }}"
    project.playbook(play_of(f'debug: {{msg: "{log}"}}', keywords=f"order: {order},"))
    project.reference("--forks", 1)
    assert project.run("-a", "--forks", 1).status == 0
    started = (project / "started").read_text().split()
    assert len(started) == 8 and started[4:] == started[:4]


def test_run_once_runs_in_each_pass_only_with_allow_partial(project):
    project.inventory(3)
    project.playbook(play_of("{shell: 'echo {{ inventory_hostname }} >> once', run_once: true}"))
    assert project.run("-a", "--canary", 1).status == 0
    assert (project / "once").read_text().split() == ["node1"]
    assert project.run("-a", "--canary", 1, "--allow-partial").status == 0
    assert (project / "once").read_text().split() == ["node1", "node1", "node2"]


@pytest.mark.parametrize("flaky, states", [("node2", "changed"), ("node1", "unreachable")])
def test_retries_do_not_repeat_run_once(project, flaky, states):
    project.inventory(2)
    project.write("action_plugins/flaky.py", UNREACHABLE_ONCE)
    task = f"{{flaky: , when: inventory_hostname == '{flaky}'}}"
    project.playbook(play_of("{shell: echo >> once, run_once: true}", task))
    result = project.run("-a", "--retries", 1, "--retry-pause", 0)
    assert result.states == {states: "node1", "ok": "node2"}
    assert (project / "once").read_text() == "\n"


def test_runners_agree_on_the_orders_that_ansible_leaves_to_chance(project, cluster, ansible):
    """Each of two processes has its own addresses of groups and its own hashes of strings."""
    rack = "[rack{0}]\nnode{0}\n[row{0}:children]\nrack{0}\n"
    project.inventory("".join(map(rack.format, range(1, 9))))
    orders = "{{ groups.all | join }} {{ groups.all | difference(['none']) | join }}"
    orders += " {{ lookup('env', 'PYTHONHASHSEED') }}"
    project.playbook(
        play_of(
            "{shell: 'echo {{ inventory_hostname }} >> once', run_once: true}",
            f'copy: {{content: "{orders}", dest: "orders.{{{{ inventory_hostname }}}}"}}',
        )
    )
    result = project.run("-a", "--runners", cluster.runners(2))
    assert result.status == 0
    assert {host["runner"] for host in result.hosts.values()} == {"svc1", "svc2"}
    (seen,) = {path.read_text() for path in project.directory.glob("orders.*")}
    assert len(seen.split()) == 2 and seen.startswith((project / "once").read_text().strip())


def test_many_files_outside_the_project_are_no_flood(project, tmp_path):
    for number in range(400):
        (tmp_path / f"{number}.yml").write_text("- debug:")
    project.inventory(1)
    tasks = ", ".join(f"import_tasks: {tmp_path}/{number}.yml" for number in range(400))
    project.playbook(f"- {{hosts: all, gather_facts: false, tasks: [{tasks}]}}")
    assert project.run("-a").states == {"ok": "node1"}
