"""Projects as people write and call them: their environment, several playbooks, and no limit."""

import subprocess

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
    stopped = project.command(*words, "-e", "late=1")
    assert stopped.status != 0 and "add -w late" in stopped.stdout + stopped.stderr


def test_ship_sends_untracked_paths(project, cluster):
    project.inventory(1)
    project.playbook("- {hosts: all, gather_facts: false, roles: [installed]}")
    for words in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm a"):
        subprocess.run(["git", *words.split()], cwd=project.directory, env=project.env, check=True)
    words = ["-a", "--runners", cluster.runners(1), "--transport", "git", "--ship", "roles"]
    for task, state in (("- fail:", "failed"), ("- debug:", "ok")):
        project.write("roles/installed/tasks/main.yml", task)
        result = project.run(*words)
        assert result.states == {state: "node1"}
        assert "uncommitted" not in result.stderr
