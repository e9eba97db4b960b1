"""Modules see through the fork server what they see under plain Ansible."""

import json
import os
import shutil

import pytest
from harness.machine import PASSWORD, start_machine
from harness.scripted import play
from harness.waiting import wait_until

LOOK = "umask; ulimit -n; id -Gn; pwd; tty -s </dev/tty && echo terminal; echo $SITE$GIVEN $LANG"
OLD_PYTHON = os.environ.get("CLUSHIBLE_TEST_OLD_PYTHON")


def look(name, **keywords):
    """Tasks that save what a command sees in a file of the project."""
    save = {"content": "{{ seen.stdout }}", "dest": f"{{{{ playbook_dir }}}}/seen/{name}"}
    local = {"connection": "local", "become": False, "vars": {"ansible_remote_tmp": "~/.local-tmp"}}
    return [
        {"shell": LOOK, "register": "seen", "changed_when": False, **keywords},
        {"copy": save, "changed_when": False, **local},
    ]


def seen(project):
    found = {path.name: path.read_text() for path in (project / "seen").iterdir()}
    shutil.rmtree(project / "seen")
    (project / "seen").mkdir()
    return found


def served(project, *flags, **how):
    (project / "seen").mkdir(exist_ok=True)
    result = project.run("-w", "node1", "-v", *flags, **how)
    assert "no fork server" not in result.stderr
    return result


@pytest.mark.parametrize("pipelining", ["false", "true"])
def test_modules_files_and_commands_give_plain_ansibles_results(project, ansible, pipelining):
    project.inventory(1, ssh=True)
    project.write("greet", "#!/bin/sh\necho hello $1\n", 0o755)
    (project / "large").write_bytes(os.urandom(700_000))
    project.write(
        "library/leak.py",
        """
        #!/usr/bin/python
        import os
        from ansible.module_utils import basic
        module = basic.AnsibleModule({})
        before = getattr(basic, "leaked", False) or "LEAKED" in os.environ
        basic.leaked = os.environ["LEAKED"] = "1"
        os.umask(0o777)
        left_open = open(os.path.join(module.tmpdir, "x"), "w")
        (module.fail_json if before else module.exit_json)(msg="leaked")
        """,
    )
    project.write("library/crash.py", "from ansible.module_utils import basic\n1 / 0")
    project.write("library/plain", "#!/bin/sh\necho '{\"changed\": true}'\n")
    there = "{{ playbook_dir }}/there"
    tasks = [
        {"leak": None, "loop": [1, 2]},
        {"crash": None, "register": "crashed", "ignore_errors": True},
        {"assert": {"that": "'division by zero' in crashed | string"}},
        {"file": {"path": "/none", "state": "file"}, "register": "hooked", "ignore_errors": True},
        {"assert": {"that": "'is absent, cannot continue' in hooked.msg"}},
        {"plain": None},
        {"file": {"path": there, "state": "directory"}},
        {"copy": {"src": "large", "dest": f"{there}/a"}},
        {"fetch": {"src": f"{there}/a", "dest": f"{there}/b", "flat": True}},
        {"script": "greet you", "register": "said"},
        {"assert": {"that": "said.stdout_lines == ['hello you']"}},
        {"command": "true", "async": 20, "poll": 1},
        {"ping": None, "register": "pinged", "until": "pinged is success"},
        *look("plain"),
        *look("given", environment={"GIVEN": "it's $x", "LANG": "C"}),
        {"file": {"path": f"{there}/a", "state": "absent"}},
    ]
    project.playbook(json.dumps([play(*tasks)]))
    (project / "seen").mkdir()
    env = {"ANSIBLE_PIPELINING": pipelining}
    expected = project.reference(env=env), seen(project)
    shutil.rmtree(project / "there")

    result = project.run("-w", "node1", "-v", env=env)
    assert (result.recap, seen(project)) == expected
    assert ("terminal" in expected[1]["plain"]) == (pipelining == "false")
    assert (project / "there/b").read_bytes() == (project / "large").read_bytes()
    assert result.stderr.count("no fork server") == 1 and "plain is not a plain" in result.stderr
    remote = project.cluster.directory / "remote"  # async's wrapper removes its own after 5 s
    wait_until(lambda: not list(remote.iterdir()), "the temporary directories to go")
    project.cluster["nodes"].wait_for_clean()


def test_a_module_sees_what_earlier_tasks_did_to_its_login(project):
    start_machine(project, "admin ALL=(ALL) NOPASSWD: ALL")
    site, library = "~/site", "d=$(python3 -m site --user-site)"
    tasks = [
        {"copy": {"dest": site, "content": "export SITE=one"}},
        {"copy": {"dest": "~/.bashrc", "content": ". ~/site; umask 027; ulimit -n 300; echo Hi"}},
        *look("bashrc"),
        {"copy": {"dest": site, "content": "export SITE=two"}},
        *look("sourced"),
        {"user": {"name": "admin", "groups": "staff"}, "become": True},
        {"meta": "reset_connection"},
        *look("groups"),
        {"shell": f"{library}; mkdir -p $d; echo 'import os; os.umask(7)' >$d/a.pth"},
        *look("library"),
        {"copy": {"dest": "/etc/sudoers", "content": "root ALL=(ALL) ALL\n"}, "become": True},
        {"ping": None, "become": True},
    ]
    project.playbook(json.dumps([play(*tasks)]))
    (project / "seen").mkdir()
    result, found = project.run("-w", "node1"), seen(project)
    assert found["bashrc"].split()[:2] == ["0027", "300"] and "one" in found["bashrc"]
    assert "two" in found["sourced"] and "staff" in found["groups"]
    assert found["library"].startswith("0007")
    assert result.states == {"failed": "node1"} and "failed [ping" in result.stdout


@pytest.mark.parametrize("method", ["sudo", "doas", "su"])
def test_become_with_a_password_under_requiretty_logs_no_secret(project, ansible, method):
    if method == "doas":
        project.write(
            "become_plugins/doas.py",
            """
            from ansible.plugins.become import BecomeBase
            DOCUMENTATION = '''{name: doas, options: {become_user: {default: root},
                become_pass: {vars: [{name: ansible_become_pass}]}}}'''
            class BecomeModule(BecomeBase):
                name = "doas"
                def check_password_prompt(self, output):
                    return output.strip().startswith(b"doas (")
                def build_become_command(self, command, shell):
                    super().build_become_command(command, shell)
                    self.prompt = True
                    return "doas " + self._build_success_command(command, shell)
            """,
        )
    rules = ["Defaults requiretty, log_input, log_output, use_pty", "ALL ALL=(ALL) ALL"]
    machine = start_machine(project, *rules)
    user = "admin" if method == "su" else "root"
    tasks = [
        {"command": "true hunter2", "no_log": True},
        {"copy": {"content": "hunter2", "dest": "~/secret", "mode": "600"}, "when": user != "root"},
        {"command": "id -un", "register": "who"},
        {"assert": {"that": f"who.stdout == '{user}'"}},
        {"shell": "sudo true", "when": user == "root"},
    ]
    variables = {"ansible_become_pass": PASSWORD}
    become = {"become": True, "become_method": method, "become_user": user, "vars": variables}
    project.playbook(json.dumps([play(*tasks, **become)]))
    assert served(project, env={"ANSIBLE_BECOME_ALLOW_SAME_USER": "1"}).status == 0
    logged = b"".join(path.read_bytes() for path in machine.logs.rglob("*") if path.is_file())
    assert logged or method != "sudo"
    assert b"hunter2" not in logged
    machine.wait_for_clean()


def test_a_wrong_become_password_is_tried_once(project):
    start_machine(project, "admin ALL=(ALL) ALL")
    project.playbook(json.dumps([play({"ping": None}, become=True)]))
    result = served(project, "-e", "ansible_become_pass=wrong")
    assert result.states == {"failed": "node1"} and "Incorrect sudo password" in result.stdout


def test_a_login_by_password_and_a_forced_terminal_are_served(project):
    start_machine(project, settings=["PasswordAuthentication yes", "PubkeyAuthentication no"])
    variables = {"ansible_password": PASSWORD, "ansible_ssh_extra_args": "-tt"}
    project.playbook(json.dumps([play(*look("it"), vars=variables)]))
    assert served(project).status == 0 and "terminal" in seen(project)["it"]


def test_a_node_without_python_takes_raw_and_gives_ansibles_error_for_a_module(project):
    project.inventory(1, ssh=True)
    project.playbook(json.dumps([play({"raw": "true"}, {"ping": None})]))
    result = project.run("-w", "node1", "-v", "-e", "ansible_python_interpreter=/no/python")
    assert (result.hosts["node1"]["changed"], result.states) == (1, {"failed": "node1"})
    assert "interpreter" in result.stdout and "node1: no fork server, since" in result.stderr


def test_a_module_can_start_itself_again_under_another_python(project, ansible):
    project.inventory(1, ssh=True)
    project.write(
        "library/again.py",
        """
        from ansible.module_utils.basic import AnsibleModule
        from ansible.module_utils.common.respawn import has_respawned, respawn_module
        module = AnsibleModule({"word": {}})
        if not has_respawned():
            respawn_module("/usr/bin/python3")
        module.exit_json(changed=module.params["word"] == "yes")
        """,
    )
    project.playbook(json.dumps([play({"ping": None}, {"again": {"word": "yes"}})]))
    assert served(project).states == {"changed": "node1"}
    project.cluster["nodes"].wait_for_clean()


@pytest.mark.skipif(not OLD_PYTHON, reason="needs $CLUSHIBLE_TEST_OLD_PYTHON")
def test_python_2_serves(project):
    project.inventory(1, ssh=True)
    copy = {"copy": {"content": "é", "dest": str(project / "copied")}}
    project.playbook(
        json.dumps([play({"setup": None}, copy, *look("it", environment={"LANG": "C"}))])
    )
    assert served(project, "-e", f"ansible_python_interpreter={OLD_PYTHON}").status == 0
    assert (project / "copied").read_text() == "é" and "terminal" in seen(project)["it"]
