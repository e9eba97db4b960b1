"""By default no host overtakes another where a playbook could notice it, and elsewhere it may."""

import json

import pytest

INVENTORY = """
[server]
node1 role=server
[clients]
node[2:4]
[all:vars]
slow="sleep {{ 1.5 * disk | int }}"
own="{{ playbook_dir }}/own.{{ inventory_hostname }}"
disk="{{ ['1'].count(inventory_hostname[-1]) }}"
"""
CASES = {
    "a server": """
        - {shell: "sleep 1.5; seq 4 > seen", when: "'server' in group_names", changed_when: false}
        - {shell: "test $(wc -l < seen) = 4", changed_when: false}
    """,
    "enrolment": """
        - {shell: "{{ slow }}; echo >> seen", delegate_to: node1}
        - {shell: "test $(wc -l < seen) = 4", when: "'clients' in group_names"}
    """,
    "all look at all": """
        - shell: "{{ slow }}; echo >> seen"
        - {shell: "{{ slow }}; test $(wc -l < seen) = 4", changed_when: false}
        - file: {path: seen, state: absent}
    """,
    "a program that is said to change nothing": """
        - {shell: "{{ slow }}; sh {{ playbook_dir }}/enrol", changed_when: false}
        - {command: "sh {{ playbook_dir }}/count", changed_when: false}
    """,
    "a file that is said not to change": """
        - {shell: "{{ slow }}; echo >> seen", changed_when: false}
        - {shell: "test $(wc -l < seen) = 4", changed_when: false}
    """,
    "unchanged hosts list a shared folder": """
        - {command: "{{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - {find: {paths: "{{ playbook_dir }}/keys"}, register: keys, failed_when: keys.matched < 4}
    """,
    "unchanged hosts read a shared file": """
        - {command: "{{ slow }}", changed_when: false}
        - lineinfile: {path: "{{ playbook_dir }}/list", line: "{{ inventory_hostname }}"}
        - {command: "grep node1 {{ playbook_dir }}/list", changed_when: false}
    """,
    "unchanged hosts ask a program": """
        - {command: "{{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - {command: "sh {{ playbook_dir }}/ask", changed_when: false}
    """,
    "unchanged hosts download from a like host": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - get_url:
            url: "file://{{ playbook_dir }}/alias"
            dest: "{{ playbook_dir }}/got.{{ inventory_hostname }}"
    """,
    "unchanged hosts read a like host's export": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/disks/{{ disk }}/key"}
        - slurp: {src: "{{ playbook_dir }}/mount/key"}
    """,
    "unchanged hosts list a like host's export": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - {find: {paths: "{{ playbook_dir }}/all"}, register: keys, failed_when: keys.matched < 4}
    """,
    "unchanged hosts follow a link": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - stat: {path: "{{ playbook_dir }}/alias", follow: true}
          register: key
          failed_when: not key.stat.exists
    """,
    "unchanged hosts search a folder of links": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - {shell: "cat {{ playbook_dir }}/links/*", changed_when: false}
    """,
    "a link is made on the way": """
        - {shell: "ln -s alias {{ own }}; {{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - slurp: {src: "{{ own }}"}
    """,
    "a write through a link": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - replace: {name: "{{ playbook_dir }}/alias", regexp: x}
    """,
    "a link in computed arguments": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - {slurp: , module_defaults: {slurp: {src: "{{ playbook_dir }}/alias"}}}
    """,
    "a lookup through a link": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - debug: {msg: "{{ lookup('file', 'alias') }}"}
    """,
    "a look through a link comes before the change": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - stat: {path: "{{ playbook_dir }}/all/late"}
          register: late
          failed_when: late.stat.exists
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/late"}
    """,
    "a look comes before the change": """
        - {shell: "{{ slow }}; ! sh {{ playbook_dir }}/ask", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/node1"}
    """,
    "a handler": """
        - {debug: , changed_when: true, notify: start, when: role is defined}
        - meta: flush_handlers
        - {shell: "test -e seen", changed_when: false}
    """,
    "includes": """
        - include_tasks: "{{ role | default('client') }}.yml"
    """,
}
WAITS = """
- hosts: all  # makes a host wait before and after it
  vars: {home: "/srv/{{ inventory_hostname }}", peers: "{{ groups.all }}", master: node1.cluster}
  tasks:
    - {command: uname -r, changed_when: false}
    - {file: {path: "{{ home }}", state: directory}, when: ansible_facts.os_family == 'Debian'}
    - {file: {path: "{{ item }}", state: touch}, loop: ["{{ home }}/a"]}
    - {service: {name: chrony, state: started}, register: started}  # may be its server
    - {file: {path: /a}, when: started is changed}
    - {file: {path: /a}, when: ansible_hostname == 'a'}  # by ansible_hostname
    - {file: {path: /a}, when: ansible_facts.default_ipv4.address == 'a'}  # by ansible_facts
    - {file: {path: /a}, when: role is defined}  # by role
    - {file: {path: /a}, when: slow is defined and home is not defined}  # by inventory_hostname
    - {set_fact: {leads: "{{ inventory_hostname == 'x' }}"}}
    - {file: {path: /a}, when: leads}  # by inventory_hostname
    - {command: "start {{ role }}"}  # by role
    - {file: {path: /a}, delegate_to: node1}  # delegate_to
    - {copy: {content: "{{ peers }}", dest: /a}}
    - {getent: {database: hosts}}  # site.yml:17 names hosts through groups
    - {stat: {path: "/net/{{ master }}"}}  # site.yml:19 names hosts through master
    - {command: sinfo, changed_when: false}  # may be its server
    - {stat: {path: "{{ home }}/a"}}  # site.yml:20 may start
    - {stat: {path: /usr/bin}}  # on a host that has changed
    - {find: {paths: /srv}}  # it may share a file with site.yml:5
""".lstrip()


def lay_out(project, tasks):
    """Only a node with a fork server can say that its files are its own."""
    project.inventory(INVENTORY, ssh="playbook_dir }}/keys" in tasks or "own" in tasks)
    head = "- hosts: all\n  gather_facts: false\n  tasks: [import_tasks: tasks.yml]\n"
    project.playbook(head + "  handlers: [{name: start, shell: 'sleep 1.5; touch seen'}]")
    project.write("tasks.yml", tasks)
    project.write("enrol", "echo >> seen")
    project.write("count", "test $(wc -l < seen) = 4")
    project.write("ask", f"test -e {project / 'keys/node1'}")
    project.write("list", "node2\nnode3\nnode4\n")
    for name in ("node2", "node3", "node4"):
        project.write(f"keys/{name}", "")
    (project / "alias").symlink_to("keys/node1")
    (project / "all").symlink_to("keys")
    (project / "links").mkdir()
    (project / "links/first").symlink_to("../alias")
    (project / "mount").symlink_to("disks/1")
    project.write("disks/0/key", "")
    (project / "disks/1").mkdir()
    project.write("server.yml", "- {shell: 'sleep 1.5; touch seen', changed_when: false}")
    project.write("client.yml", "- {shell: 'test -e seen', changed_when: false}")


@pytest.mark.parametrize("case", CASES)
def test_hosts_keep_the_order_of_the_linear_strategy(project, cluster, case):
    lay_out(project, CASES[case])
    result = project.run("-a", "--runners", cluster.runners(2))
    assert result.status == 0
    assert len(result.report["attempts"]) == 2


@pytest.mark.parametrize("case", ["all look at all", "unchanged hosts follow a link"])
@pytest.mark.parametrize("flags", [["--no-accelerate"], ["--nsets", "4", "-f", "1"]], ids=" ".join)
def test_the_order_holds_however_the_hosts_are_run(project, cluster, flags, case):
    lay_out(project, CASES[case])
    assert project.run("-a", "--runners", cluster.runners(2), *flags).status == 0


def test_split_free_lets_hosts_overtake(project):
    lay_out(project, CASES["a server"].replace("sleep 1.5", "until [ -e tried ]; do :; done"))
    tasks = (project / "tasks.yml").read_text().replace("= 4", "= 4 || ! touch tried")
    project.write("tasks.yml", tasks)
    assert project.run("-a", "--split", "free").in_state("failed")


def test_a_hung_host_holds_up_no_converged_one(project, cluster):
    lay_out(
        project,
        """
        - shell: "[ {{ inventory_hostname[-1] }} != 2 ] || until [ -e own*4 ]; do sleep .1; done"
          args: {chdir: "{{ playbook_dir }}"}
          changed_when: false
        - file: {path: "{{ playbook_dir }}/keys", state: directory}
        - import_tasks: many.yml
        - {command: "touch {{ own }}", changed_when: false}
        """,
    )
    project.write("many.yml", '- stat: {path: "{{ own }}"}\n' * 40)
    flags = ["--runners", cluster.runners(2), "--task-timeout", "60"]
    assert project.run("-a", *flags).states == {"ok": "node[1-4]"}


def test_a_handler_makes_nobody_wait_before_it_can_be_notified(project):
    project.inventory(INVENTORY, ssh=True)
    (project / "facts").mkdir()
    hung = f"[ $NODE != node2 ] || until [ -e {project / 'end.node4'} ]; do sleep .1; done; echo 0"
    project.write("facts/hung.fact", f"#!/bin/sh\n{hung}", mode=0o755)
    project.playbook(
        """
        - hosts: all
          fact_path: "{{ playbook_dir }}/facts"
          gather_subset: min
          environment: {NODE: "{{ inventory_hostname }}"}
          tasks:
            - {file: {path: "{{ playbook_dir }}/facts", state: directory}, notify: restart}
            - command: "touch {{ playbook_dir }}/end.{{ inventory_hostname }}"
              changed_when: false
          handlers: [{name: restart, service: {name: none, state: restarted}}]
        """
    )
    assert project.run("-a", "--task-timeout", "60").states == {"ok": "node[1-4]"}


def test_a_hung_host_is_waited_for_until_the_task_timeout(project):
    lay_out(project, "[{command: sleep 100, when: role is defined}, ping: ]")
    result = project.run("-a", "--task-timeout", "3")
    assert result.states == {"timed_out": "node1", "ok": "node[2-4]"}


def test_lint_says_where_hosts_may_wait_and_why(project):
    project.inventory(INVENTORY)
    project.playbook(WAITS)
    found = json.loads(project.command("lint", "--json", "site.yml").stdout)
    expected = {n: line.partition("  # ")[2] for n, line in enumerate(WAITS.splitlines(), 1)}
    said = {wait["line"]: f"{wait['cause']} {wait['consequence']}" for wait in found["waits"]}
    assert said.keys() == {number for number in expected if expected[number]}
    assert {number: text for number, text in said.items() if expected[number] not in text} == {}
    free = project.command("lint", "--split", "free", "site.yml").stdout
    assert free == "mode: uncoordinated (no host observes another)\n"


def test_a_looped_include_has_the_order_of_the_loop(project, cluster, ansible):
    loop = """
        - include_tasks: say.yml
          loop: [a, b, c]
          when: item == 'c' or inventory_hostname != 'node1'
        """
    lay_out(project, loop)
    project.write("say.yml", "- shell: printf {{ item }} >> said.{{ inventory_hostname }}")
    assert project.run("-a", "--runners", cluster.runners(2), "-f", "1").status == 0
    assert {(project / f"said.node{n}").read_text() for n in (2, 3, 4)} == {"abc"}
