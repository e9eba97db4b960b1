"""Accelerators change no result, and leave the site's own settings alone."""

import json
import shutil

import pytest
from harness.scripted import Step, play, script

PING = "- hosts: all\n  gather_facts: false\n  tasks:\n    - ping:\n"
SUDO = '#!/bin/sh\n{check}\nwhile [ "$1" != /bin/sh ]; do shift; done\nexec "$@"\n'


def spy_on_ssh(project):
    """Returns the file in which each command for a node is noted."""
    log = project / "ssh.log"
    real = shutil.which("ssh", path=project.cluster.path)
    spy = project.write("spy", f'#!/bin/sh\necho "$*" >> {log}\nexec {real} "$@"\n', 0o755)
    with open(project / "inventory.ini", "a") as inventory:
        inventory.write(f"ansible_ssh_executable={spy}\n")
    return log


@pytest.mark.parametrize(
    "setting, flags, way",
    [
        ("", [], "server"),
        ("", ["--no-accelerate"], "copied"),
        ("", ["-e", "clushible_fork_server=no"], "copied"),
        ("pipelining = true", ["-e", "clushible_fork_server=no"], "piped"),
    ],
)
def test_without_the_fork_server_the_sites_own_settings_hold(project, setting, flags, way):
    project.inventory(1, ssh=True)
    project.playbook(PING)
    project.write("ansible.cfg", f"[defaults]\ninventory = inventory.ini\n[connection]\n{setting}")
    log = spy_on_ssh(project)
    assert project.run("-w", "node1", *flags).states == {"ok": "node1"}
    assert ("AnsiballZ_ping.py" in log.read_text()) == (way == "copied")
    assert ("exec(p)" in log.read_text()) == (way == "server")


def test_files_that_are_unchanged_take_one_ssh_and_none_leaves_a_directory(
    project, cluster, ansible
):
    project.inventory(1, ssh=True)
    project.write("motd.j2", "{{ item }}")
    dest = "{{ playbook_dir }}/{{ item }}"
    tasks = [
        {"template": {"src": "motd.j2", "dest": dest}, "loop": ["a", "b"]},
        {"copy": {"content": "c", "dest": dest}, "loop": ["c"]},
    ]
    refused = {"template": {"src": "motd.j2", "dest": dest, "validate": "false %s"}, "loop": ["d"]}
    project.playbook(json.dumps([play(*tasks, {**refused, "tags": "refused"})]))
    log = spy_on_ssh(project)
    assert project.run("-w", "node1").states == {"failed": "node1"}
    assert [(project / name).read_text() for name in "abc"] == ["a", "b", "c"]
    assert list((cluster.directory / "remote").iterdir()) == []

    log.write_text("")
    assert project.run("-w", "node1", "--skip-tags", "refused").states == {"ok": "node1"}
    assert len(log.read_text().splitlines()) == 1
    with open("/proc/sys/kernel/random/boot_id") as boot:
        assert boot.read().strip() in project.command("hosts", "--json").stdout


def test_hosts_that_wait_for_others_keep_their_servers(project):
    project.inventory(6, ssh=True)
    project.playbook(PING + "    - ping:\n")
    log = spy_on_ssh(project)
    assert project.run("-w", "node[1-6]", "-f", 1, "-n", 1, "--split", "lockstep").status == 0
    assert log.read_text().count("exec(p)") == 6


def test_the_boot_is_asked_for_again_after_a_task_that_the_server_did_not_see(project):
    project.inventory(1, ssh=True)
    power_cycle = {"command": "true", "delegate_to": "localhost"}
    project.playbook(json.dumps([play({"ping": {}}, power_cycle)]))
    log = spy_on_ssh(project)
    assert project.run("-w", "node1").status == 0
    assert "boot_id" in log.read_text().splitlines()[-1]


def test_an_action_plugin_of_a_role_counts_from_its_inclusion_on(project, ansible):
    project.inventory(1)
    project.write(
        "roles/late/action_plugins/ping.py",
        """
        from ansible.plugins.action import ActionBase

        class ActionModule(ActionBase):
            def run(self, tmp=None, task_vars=None):
                return {"changed": True}
        """,
    )
    project.write(
        "roles/late/filter_plugins/upper.py",
        "class FilterModule:\n    filters = lambda self: {'upper': lambda text: 'own'}",
    )
    tasks = [{"ping": {}}, {"debug": {}, "changed_when": "'a' | upper == 'own'"}]
    project.write("roles/late/tasks/main.yml", json.dumps(tasks))
    project.playbook(json.dumps([play(*tasks, {"include_role": {"name": "late"}})]))
    assert project.run("-w", "node1").recap == project.reference()


def test_a_node_with_requiretty_works_and_a_dead_one_says_why(project, cluster, ansible):
    project.inventory(2, ssh=True)
    cluster.down("node2")
    check = '[ -t 0 ] || { echo "sudo: sorry, you must have a tty to run sudo" >&2; exit 1; }'
    sudo = project.write("sudo", SUDO.format(check=check), 0o755)
    project.playbook(PING)
    result = project.run("-w", "node[1-2]", "--become", "-e", f"ansible_become_exe={sudo}")
    assert result.states == {"ok": "node1", "unreachable": "node2"}
    assert "Connection refused" in result.stdout


def test_a_sites_connection_that_calls_itself_ssh_is_left_alone(project, ansible):
    project.inventory(1)
    project.write(
        "connection_plugins/tunnel.py",
        """
        from ansible.plugins.connection.local import Connection as Local

        DOCUMENTATION = "{name: tunnel, options: {become_success_timeout: {default: 9, type: int}}}"

        class Connection(Local):
            transport = "ssh"
        """,
    )
    sudo = project.write("sudo", SUDO.format(check=""), 0o755)
    task = {"copy": {"content": "c", "dest": str(project / "c")}, "become": True}
    project.playbook(json.dumps([play(task)]))
    flags = ["-e", "ansible_connection=tunnel", "-e", f"ansible_become_exe={sudo}"]
    assert project.run("-w", "node1", *flags).states == {"changed": "node1"}


def test_a_read_that_was_not_foreseen_stops_the_run(project, cluster, ansible):
    after = Step(project, "after")
    hidden = "{{ lookup('vars', 'HOSTVARS' | lower)['node%d' % (3 - n | int)].n }}"
    tasks = [{"set_fact": {"n": "{{ inventory_hostname[-1] }}"}}, {"debug": {"msg": hidden}}]
    script(project, 2, play(*tasks, after))
    flags = ["-w", "node[1-2]", "--runners", cluster.runners(2), "--nsets", 2]
    result = project.run(*flags)
    assert result.status != 0 and after.began == {}
    assert "--split lockstep" in result.stdout
    assert project.run(*flags, "--split", "lockstep").status == 0


def test_a_template_that_the_survey_missed_stops_the_run(project, cluster):
    project.write("elsewhere/alive.conf", "{{ ansible_play_hosts }}")
    task = {
        "template": {"src": "{{ 'ELSEWHERE' | lower }}/alive.conf", "dest": str(project / "alive")}
    }
    script(project, 2, play(task))
    result = project.run("-w", "node[1-2]", "--runners", cluster.runners(2), "--nsets", 2)
    assert result.status != 0 and not (project / "alive").exists()
    assert "read of ansible_play_hosts" in result.stdout


def test_keywords_that_differ_by_host_or_item_are_not_taken_for_constants(project, ansible):
    project.inventory(2)
    second = "{{ inventory_hostname == 'node2' }}"
    tasks = [
        {"command": "false", "ignore_errors": "yes"},
        {"command": "true", "check_mode": "{{ item }}", "loop": [False, False, True]},
        {"block": [{"command": "true"}], "check_mode": second},
        {"block": [{"command": "true", "check_mode": "{{ omit }}"}], "check_mode": True},
        {"set_fact": {"word": "{{ inventory_hostname }}"}},
        {"assert": {"that": "vars.word == inventory_hostname"}},
        {"command": "false", "ignore_errors": second},
    ]
    project.playbook(json.dumps([play(*tasks)]))
    result = project.run("-w", "node[1-2]", "-n", 1)
    assert result.recap == project.reference()
    assert result.states == {"failed": "node1", "changed": "node2"}


def test_items_of_workers_are_reported_while_the_next_hosts_start(project, ansible):
    """Two threads then use one task. The lookup needs a worker, and makes them switch often."""
    project.inventory(40)
    project.write(
        "lookup_plugins/numbers.py",
        """
        import sys
        from ansible.plugins.lookup import LookupBase

        sys.setswitchinterval(1e-6)

        class LookupModule(LookupBase):
            def run(self, terms, variables=None, **options):
                return list(range(20))
        """,
    )
    task = {"debug": {"msg": "{{ item }}"}, "with_numbers": []}
    project.playbook(json.dumps([play({"block": [task] * 3})]))
    assert project.run("-a", "-n", 1, "-f", 8).states == {"ok": "node[1-40]"}


def test_a_kept_payload_gives_way_to_the_projects_own_code(project, ansible):
    project.inventory(1, ssh=True)
    project.playbook(PING)
    assert project.run("-w", "node1").states == {"ok": "node1"}
    project.write("module_utils/common/arg_spec.py", "raise SystemExit('the project has its own')")
    for flags in (["--no-accelerate"], []):
        assert project.run("-w", "node1", *flags).states == {"failed": "node1"}


def test_a_command_that_only_looks_needs_no_further_login(project):
    project.inventory(1, ssh=True)
    log = spy_on_ssh(project)
    for command, probes in (("uname -r", 0), ("touch made", 1)):
        tasks = {"command": {"cmd": command, "chdir": str(project.directory)}}, {"ping": {}}
        project.playbook(json.dumps([play(*tasks)]))
        log.write_text("")
        assert project.run("-w", "node1").status == 0
        assert log.read_text().count("look()") == probes


def test_a_collections_module_follows_an_edit_of_what_it_imports(project, ansible):
    project.inventory(1, ssh=True)
    plugins = "collections/ansible_collections/site/own/plugins"
    module = """
        #!/usr/bin/python
        from ansible.module_utils.basic import AnsibleModule
        from ansible_collections.site.own.plugins.module_utils.deep.answer import CHANGED
        AnsibleModule({}).exit_json(changed=CHANGED)
        """
    project.write(f"{plugins}/modules/say.py", module)
    project.playbook(json.dumps([play({"site.own.say": {}})]))
    for changed, state in ((False, "ok"), (True, "changed")):
        project.write(f"{plugins}/module_utils/deep/answer.py", f"CHANGED = {changed}")
        assert project.run("-w", "node1").states == {state: "node1"}
