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

    - debug: {msg: "{{ lookup('password', '/srv/db length=9') }}"}  # the file of a password lookup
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


def test_lint_groups_equal_causes_and_says_when_one_runner_must_do(project):
    project.inventory(2)
    project.playbook(
        "- hosts: all\n  tasks:\n"
        + "    - {ping: , run_once: true}\n" * 5
        + "    - {lineinfile: {path: /srv/list, line: '{{ id }}'}, delegate_to: localhost}\n"
        + "    - copy: {src: /srv/list, dest: /etc/list}\n"
    )
    assert project.command("lint", "site.yml").stdout.splitlines() == [
        "site.yml:8: a local file that each host adds to, and site.yml:9 reads, keeps the run on "
        "one runner",
        "site.yml:3: run_once runs once, when all batches have arrived",
        "  also at site.yml:4 and 3 more",
        "mode: one-runner (its batches share a local file)",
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
    assert project.command("lint", "site.yml").stdout.splitlines() == [
        "site.yml:6: run_once runs once, when all batches have arrived",
        "mode: coordinated (batches meet at these places)",
    ]
