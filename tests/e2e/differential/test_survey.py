"""What `lint` finds, and what it does not."""

import json

PLAYBOOK = """
- hosts: all
  gather_facts: false
  strategy: "{{ chosen | default('linear') }}"
  vars:
    key: "{{ lookup('file', '/srv/munge.key') }}"
    unused: "{{ hostvars | dict2items }}"
    leader: "{{ hostvars.node1.elected }}"
  tasks:
    - include_vars: "{{ item }}"
      with_first_found: ["vars/{{ os | replace(' ', '_') }}.yml"]
    - debug: {msg: "{{ hostvars.node1.ansible_connection }}"}
    - include_role: {name: "{{ item }}", apply: {tags: ["{{ item }}"]}}
      loop: [plain]
    - template: {src: "{{ item }}.j2", dest: /etc/x}
      loop: [plain]
    - template: {src: "{{ item }}.j2", dest: /etc/x}  # play_hosts in the template templates/all.j2
      loop: [plain, all]
    - debug: {var: leader}  # hostvars[...].elected in the variable leader

    - fetch: {src: /etc/id, dest: /srv/ids/}
    - copy: {src: "/srv/ids/{{ inventory_hostname }}/etc/id", dest: /etc/copy}
      when: false

    - debug: {msg: "{{ lookup('password', '/srv/db length=9') }}"}
    - debug: {msg: "{{ lookup('password', '/dev/null') }}"}
    - debug: {msg: "{{ lookup('password', 'secrets/db') }}"}
"""


def test_lint_names_each_cause_and_no_false_one(project):
    project.inventory(2)
    project.write("vars/Debian_12.yml", "package: a")
    project.write("roles/plain/tasks/main.yml", "- ping:")
    project.write("templates/plain.j2", "{# play_hosts #}{{ package }}")
    project.write("templates/all.j2", "{{ play_hosts }}")
    lines = project.playbook(PLAYBOOK).read_text().splitlines()
    found = json.loads(project.command("lint", "--json", "site.yml").stdout)
    assert found["mode"] == "coordinated"
    assert {(hazard["file"], hazard["line"], hazard["cause"]) for hazard in found["hazards"]} == {
        ("site.yml", number, line.partition("  # ")[2])
        for number, line in enumerate(lines, 1)
        if "  # " in line
    }
    assert [(need["line"], need["what"]) for need in found["localhost"]] == [
        (20, "a local task"),
        (21, "a file outside the project"),
        (24, "the lookup 'password'"),
    ]


def test_lint_groups_equal_causes(project):
    project.inventory(2)
    project.playbook(
        "- hosts: all\n  tasks:\n"
        + "    - {ping: , run_once: true}\n" * 5
        + "    - {lineinfile: {path: /srv/list, line: '{{ id }}'}, delegate_to: localhost}\n"
        + "    - copy: {src: /srv/list, dest: /etc/list}\n"
    )
    assert project.command("lint", "site.yml").stdout.splitlines() == [
        "site.yml:8: a local task is left to the home runner",
        "site.yml:9: a file outside the project is left to the home runner",
        "site.yml:8: a local file that site.yml:9 may read is handed to all batches",
        "site.yml:1: a task with a file behind a link, a network mount or an export makes a host "
        "wait before and after it",
        "site.yml:3: run_once runs once, when all batches have arrived",
        "  also at site.yml:4 and 3 more",
        "mode: coordinated (batches meet at these places)",
    ]


def test_an_extra_variable_settles_a_computed_include(project):
    project.inventory(2)
    project.playbook("- {hosts: all, tasks: [include_tasks: 'steps/{{ step }}.yml']}")
    project.write("steps/deploy.yml", "- ping:")
    project.write("steps/upgrade.yml", "- {ping: , run_once: true}")
    for flags, mode in (([], "coordinated"), (["-e", "step=deploy"], "independent")):
        found = json.loads(project.command("lint", "--json", "site.yml", *flags).stdout)
        assert found["mode"] == mode


def test_a_local_file_is_no_hazard_for_tasks_that_cannot_read_it(project):
    project.inventory("[compute]\nnode[1:2]\n[empty]")
    project.playbook(
        """
        - hosts: empty
          tasks:
            - {lineinfile: {path: /srv/list, line: "{{ id }}"}, delegate_to: localhost}
        - hosts: all
          tasks:
            - {file: {path: ~/.ssh, state: directory}, delegate_to: localhost, run_once: true}
            - copy: {src: /srv/list, dest: /etc/list}
            - copy: {src: "{{ anything }}", dest: /etc/other}
        """
    )
    found = json.loads(project.command("lint", "--json", "site.yml").stdout)
    assert [hazard["what"] for hazard in found["hazards"]] == ["run_once"]


def test_what_one_batch_alone_would_know_runs_whole_or_meets(project):
    project.inventory(2)
    project.write("roles/web/tasks/main.yml", "- {ping: , notify: restart}")
    project.write("roles/web/handlers/main.yml", "- {name: restart, listen: changes, ping: }")
    plugins = "collections/ansible_collections/site/net/plugins"
    project.write(f"{plugins}/lookup/peers.py", "NAME = 'ansible_play_hosts'")
    role = "{include_role: {name: web}, when: inventory_hostname == 'node1'}"
    for play, mode in (
        (f"tasks: [{role}]", "independent"),
        (f"tasks: [{role}, {{ping: , notify: changes}}]", "whole"),
        ("strategy: free, tasks: [{ping: , run_once: true}]", "whole"),
        ("tasks: [{debug: {msg: \"{{ lookup('site.net.peers') }}\"}}]", "coordinated"),
    ):
        project.playbook(f"- {{hosts: all, {play}}}")
        found = json.loads(project.command("lint", "--json", "site.yml").stdout)
        assert found["mode"] == mode, play
