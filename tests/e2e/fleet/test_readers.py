"""However a host reads another, cron gives it that one's change."""

import textwrap

import pytest

ALL = ["-w", "node[1-3]"]
UNATTENDED = {"CLUSHIBLE_UNATTENDED": "1"}
# node3 publishes its `value`, and node1 must come to have that in its file.
PUBLISH = "- {hosts: node3, tasks: [copy: {content: '{{ value }}', dest: '{{ disk }}.value'}]}"
WAYS = {
    "a delegated look": """
        - hosts: node1
          tasks:
            - slurp: {src: "{{ top }}/node3.value"}
              delegate_to: "{{ groups.all[2] }}"
              register: r
            - copy: {content: "{{ r.content | b64decode }}", dest: "{{ disk }}.seen"}
        """,
    "a fetched file": """
        - hosts: all
          tasks:
            - fetch: {src: "{{ disk }}.value", dest: "keys/{{ inventory_hostname }}", flat: true}
              when: inventory_hostname == "node3"
            - copy:
                content: "{{ lookup('file', 'keys/' ~ groups.all[2]) }}"
                dest: "{{ disk }}.seen"
        """,
    "group_by": """
        - hosts: all
          tasks:
            - group_by: {key: "is_{{ value | default('other') }}"}
            - copy:
                content: "{{ 'new' if groups.is_new is defined else 'old' }}"
                dest: "{{ disk }}.seen"
        """,
    "a member that is named like one of a result's": """
        - {hosts: node3, tasks: [{debug: {msg: "{{ value }}"}, register: r}]}
        - hosts: node1
          tasks: [copy: {content: "{{ hostvars.node3.r.msg }}", dest: "{{ disk }}.seen"}]
        """,
}


@pytest.fixture
def top(project, tmp_path):
    project.inventory(3)
    project.write("ansible.cfg", "[defaults]\ninventory = inventory.ini\ngathering = explicit")
    project.write(
        "group_vars/all.yml", f"top: {tmp_path}\ndisk: '{{{{ top }}}}/{{{{ inventory_hostname }}}}'"
    )
    # It stands for what a node makes by itself, so no file of the project has it.
    project.write("host_vars/node3.yml", "value: \"{{ lookup('pipe', 'cat ' ~ top ~ '/value') }}\"")
    (tmp_path / "value").write_text("old")
    return tmp_path


def passes_until_idle(project, *args):
    for count in range(4):
        result = project.run(*ALL, "--stale", "24h", *args, env=UNATTENDED)
        assert result.status == 0
        if not result.report:
            return count
    pytest.fail("cron does not come to rest")


@pytest.mark.parametrize("way", WAYS)
def test_a_reader_follows(project, top, way):
    project.playbook(PUBLISH + textwrap.dedent(WAYS[way]))
    project.run(*ALL)
    assert (top / "node1.seen").read_text() == "old"
    (top / "value").write_text("new")
    assert project.run("-w", "node3", "--within", "node[1-3]").status == 0
    passes_until_idle(project)
    assert (top / "node1.seen").read_text() == "new"


def test_a_delegate_needs_those_who_change_it(project, top):
    project.playbook(
        PUBLISH
        + """
- hosts: node1:node2
  tasks:
    - lineinfile: {path: "{{ top }}/exports", line: "{{ inventory_hostname }}", create: true}
      delegate_to: node3
      throttle: 1
"""
    )
    assert project.run(*ALL, "--canary", 1).status == 0
    (top / "exports").unlink()
    assert project.run("-w", "node1", "--within", "node[1-3]").states == {"changed": "node1"}
    part = ["-w", "node3", "--within", "node[1-3]"]
    assert "delegate_to needs node[1-2] to be in the same run" in project.run(*part).stderr
    assert project.run(*part, env=UNATTENDED).status == 0
    assert (top / "exports").read_text() == "node1\nnode2\n"


def test_only_a_command_that_may_run_in_a_check_runs_on_a_bystander(project, top):
    text = """
        - hosts: node3
          tasks:
            - {raw: "echo >> {{ disk }}", register: out, changed_when: false, check_mode: false}
            - set_fact: {token: "{{ out.rc }}"}
        - hosts: node1:node2
          tasks: [{raw: id, register: out}, debug: var=hostvars.node3.token]
        """
    part = ["-w", "node1", "--within", "node[1-3]"]
    project.playbook(text)
    assert project.run(*part).states == {"changed": "node1"}
    project.playbook(text.replace(", check_mode: false", ""))
    assert project.run(*part).status == 1 and (top / "node3").read_text() == "\n"


def test_a_file_that_each_run_writes_anew_lets_cron_rest(project, top):
    stamp = "{shell: date +%N > files/stamp, delegate_to: localhost, run_once: true}"
    project.playbook(f"- {{hosts: all, tasks: [{stamp}]}}")
    project.write("files/stamp", "")
    assert passes_until_idle(project) == 2
