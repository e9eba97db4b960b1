"""What a run reports, and under which conditions it works."""

import os
import subprocess
import sys

import pytest
from harness.scripted import Step, nodes, one_step, play, script


def test_a_fleet_over_ssh_counts_as_one_ansible_playbook_does(project, cluster):
    project.inventory(5, ssh=True)
    cluster.down("node4")
    project.playbook(
        """
        - hosts: all
          gather_facts: false
          tasks:
            - {name: Mount, command: "true", changed_when: inventory_hostname == 'node1'}
            - name: Check the disk
              fail: {msg: no space left}
              when: inventory_hostname in ['node2', 'node5']
        """
    )
    result = project.run("-w", "node[1-5]", "--runners", cluster.runners(2), "--nsets", 2)
    assert result.status == result.report["exit"] == 2
    assert result.states == {
        "changed": "node1",
        "failed": "node[2,5]",
        "ok": "node3",
        "unreachable": "node4",
    }
    assert result.recap == project.reference()
    assert {entry["runner"] for entry in result.hosts.values()} == {"svc1", "svc2"}
    assert result.stdout.count("no space left") == 1
    for text in ("node[2,5]", "Check the disk", "clushible retry"):
        assert text in result.stdout
    cluster["svc1"].wait_for_clean()
    cluster["svc2"].wait_for_clean()


def test_without_runners_this_machine_works_with_no_config_and_only_on_targets(project):
    work = one_step(project, 4)
    del project.env["CLUSHIBLE_CONFIG"]
    result = project.run("-w", "node[2-3]")
    assert (result.status, result.states) == (0, {"changed": "node[2-3]"})
    assert work.began == {"node2": ["local"], "node3": ["local"]}
    assert list(project.tmp.iterdir()) == []


def test_more_runners_than_targets(project, cluster):
    one_step(project, 2)
    result = project.run("-w", "node[1-2]", "--runners", cluster.runners(5))
    assert (result.status, result.states) == (0, {"changed": "node[1-2]"})
    assert len(result.report["attempts"]) <= 2


def test_rescued_and_ignored_errors_are_success_and_not_retried(project, cluster):
    project.inventory(3, ssh=True)
    cluster.down("node3")
    project.playbook(
        """
        - hosts: all
          gather_facts: false
          tasks:
            - block: [{fail: , when: inventory_hostname == 'node1'}]
              rescue: [debug: ]
            - {fail: , when: inventory_hostname == 'node2', ignore_errors: true}
            - {raw: "true", when: inventory_hostname == 'node3', ignore_unreachable: true}
        """
    )
    result = project.run("-w", "node[1-3]", "--retries", 2)
    assert (result.status, result.states) == (0, {"ok": "node[1-3]"})
    assert result.recap == project.reference()
    assert {entry["attempts"] for entry in result.hosts.values()} == {1}


def test_a_host_that_no_play_selects_is_unmatched(project, cluster):
    script(project, 4, play(Step(project, "work"), hosts="node1"))
    result = project.run("-w", "node[1-4]", "--runners", cluster.runners(2))
    assert (result.status, result.states) == (0, {"changed": "node1", "unmatched": "node[2-4]"})


def test_every_batch_can_delegate_to_a_host_that_is_no_target(project, cluster):
    project.inventory("node[1:4]\nhead ansible_host=front", ssh=True)
    cluster.down("head", *nodes(1, 4))
    project.playbook("- {hosts: all, gather_facts: false, tasks: [{raw: id, delegate_to: head}]}")
    result = project.run("-w", "node[1-4]", "--runners", cluster.runners(2))
    assert (result.status, result.states) == (0, {"changed": "node[1-4]"})


def test_a_host_named_like_a_pattern_selects_only_itself(project):
    work = one_step(project, 1)
    project.inventory("[compute]\nnode1\nnode2\n[node1]\nnode2")
    result = project.run("-w", "node1")
    assert (result.status, list(work.began)) == (0, ["node1"])


def test_a_banner_a_huge_result_and_invalid_text_lose_nothing(project, cluster):
    banner = project.write(
        "login",
        r"""
        #!/bin/sh
        printf 'Welcome\n{"not": an event \377\nno newline'
        exec sh -c "$SSH_ORIGINAL_COMMAND"
        """,
        mode=0o755,
    )
    runners = cluster.runners(1, settings=[f"ForceCommand {banner}"])
    huge = {"fail": {"msg": "{{ 'x' * 5000000 }}"}, "when": "inventory_hostname == 'node1'"}
    invalid = {
        "raw": r"printf 'bad\377\033[2Jtext'; false",
        "when": "inventory_hostname == 'node2'",
    }
    script(project, 3, play({"debug": None}, huge, invalid))
    result = project.run("-w", "node[1-3]", "--runners", runners)
    assert (result.status, result.states) == (2, {"failed": "node[1-2]", "ok": "node3"})
    assert [entry["ok"] for entry in result.hosts.values()] == [1, 1, 1]
    assert len(result.stdout) < 200_000
    assert "bad" in result.stdout and "\033" not in result.stdout


@pytest.mark.parametrize("locale", ["C", "de_DE.ISO-8859-1"])
def test_from_cron(project, locale):
    script(project, 2, play({"fail": {"msg": "{{ '\\u00e4' }}"}, "ignore_errors": True}))
    env = {"PATH": "/usr/bin:/bin", "LC_ALL": locale, "LANG": locale}
    result = project.run("-w", "node[1-2]", env=env, preexec_fn=lambda: os.close(0))
    assert (result.status, result.states) == (0, {"ok": "node[1-2]"})


def test_nothing_in_a_path_or_an_argument_is_interpreted(project, cluster):
    odd = "a b, 'c' \"d\": $(touch mark) `touch mark`; *"
    script(project, 2, play({"assert": {"that": "word == lookup('file', 'word')"}}))
    project.write("word", odd)
    moved = project.directory.with_name(odd)
    project.directory.rename(moved)
    word = '{"word": "%s"}' % odd.replace('"', r"\"")
    arguments = ["--runners", cluster.runners(2), "--project-dir", moved, "-e", word]
    result = project.run("-w", "node[1-2]", *arguments, cwd=project.home)
    assert (result.status, result.states) == (0, {"ok": "node[1-2]"})
    assert [*moved.parent.rglob("mark"), *cluster.directory.rglob("mark")] == []


def test_ansible_in_a_virtual_environment_with_no_python_on_the_path(project, cluster, tmp_path):
    venv, programs = tmp_path / "venv", tmp_path / "bin"
    create = [sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", venv]
    subprocess.run(create, check=True)
    command = venv / "bin/ansible-playbook"
    command.write_text(f"#!{venv}/bin/python\nfrom ansible.cli.playbook import main\nmain()\n")
    command.chmod(0o755)
    programs.mkdir()
    for name in os.listdir("/usr/bin"):
        if not name.startswith(("python", "ansible")):
            (programs / name).symlink_to(f"/usr/bin/{name}")
    script(project, 2, play({"assert": {"that": f"ansible_playbook_python is match('{venv}')"}}))
    runners = cluster.runners(1, env={"PATH": programs})
    result = project.run("-w", "node[1-2]", "--runners", runners, "--playbook-cmd", command)
    assert (result.status, result.states) == (0, {"ok": "node[1-2]"})


def test_a_wrapper_script_as_the_playbook_command(project, cluster):
    wrapper = '#!/bin/sh\nexport SITE=wrapped\nexec ansible-playbook "$@"\n'
    command = project.write("wrapper", wrapper, mode=0o755)
    script(project, 2, play({"assert": {"that": "lookup('env', 'SITE') == 'wrapped'"}}))
    arguments = ["--runners", cluster.runners(2), "--playbook-cmd", command]
    result = project.run("-w", "node[1-2]", *arguments)
    assert (result.status, result.states) == (0, {"ok": "node[1-2]"})


CALLBACK = """
    from ansible.plugins.callback import CallbackBase

    class CallbackModule(CallbackBase):
        CALLBACK_VERSION = 2.0
        CALLBACK_TYPE = "{kind}"
        CALLBACK_NAME = "{name}"
        CALLBACK_NEEDS_ENABLED = True

        def v2_runner_on_ok(self, result):
            print("noise from the site")
            with open("{name}.log", "a") as log:
                log.write(result._host.name + "\\n")
"""


def test_the_sites_callbacks_see_each_result_once(project, cluster, ansible):
    for name, kind in (("clushible", "stdout"), ("audit", "notification")):
        project.write(f"plugins/{name}.py", CALLBACK.format(name=name, kind=kind))
    project.write(
        "ansible.cfg",
        """
        [defaults]
        inventory = inventory.ini
        callback_plugins = plugins
        stdout_callback = clushible
        callbacks_enabled = audit
        """,
    )
    script(project, 4, play({"debug": None}, {"debug": None, "run_once": True}))
    result = project.run("-w", "node[1-4]", "--runners", cluster.runners(2))
    assert result.status == 0
    for log in ("clushible.log", "audit.log"):
        assert sorted((project / log).read_text().split()) == ["node1", *nodes(1, 4)]


def test_a_batch_of_14000_names_runs(project):
    name = "a-rather-long-name"
    work = Step(project, "work")
    script(project, f"{name}[00001:14000]", play(work, hosts=f"{name}14000"))
    result = project.run("-w", f"{name}[00001-14000]", "--split", "none", "--max-hosts", 14000)
    assert result.status == 0
    assert result.in_state("changed") == list(work.began) == [f"{name}14000"]
