"""On an Ansible whose private names have all changed, runs go through its command line."""

import json
import signal

import pytest
from harness.altered import PRIVATE_NAMES, altered_ansible
from harness.scripted import Step, one_step, play, script


@pytest.fixture(scope="module")
def renamed(tmp_path_factory):
    return altered_ansible(tmp_path_factory.mktemp("renamed"), renamed=PRIVATE_NAMES)


@pytest.fixture(autouse=True)
def basic(project, renamed):
    project.ansible = renamed


def test_one_batch_gives_plain_ansibles_result_and_a_whole_report(project, cluster):
    project.inventory("[compute]\nnode[1:4]\n[spare]\nnode9\n")
    key = project.vault("sesame")
    project.write("roles/base/tasks/main.yml", "- {name: 'Say {{ answer }}', debug: {msg: hi}}")
    project.write(
        "callbacks/site.py",
        """
        import os
        from ansible.plugins.callback import CallbackBase
        class CallbackModule(CallbackBase):
            def v2_playbook_on_stats(self, stats):
                open("recorded", "a").write(os.environ.get("ANSIBLE_CALLBACK_PLUGINS", "once"))
        """,
    )
    with open(project / "ansible.cfg", "a") as config:
        config.write("callback_plugins = callbacks\n")
    tasks = [
        {"raw": "true", "run_once": True, "notify": "Restart"},
        {"block": [{"fail": None}], "rescue": [{"debug": None}], "when": "answer == 42"},
        {"fail": {"msg": "no disk"}, "when": "inventory_hostname == 'node2'"},
    ]
    handlers = [{"name": "Restart", "debug": None}]
    project.playbook(json.dumps([play(*tasks, roles=["base"], handlers=handlers)]))

    flags = ["-w", "@inventory:compute", "--runners", cluster.runners(2), "--ask-vault-pass"]
    result = project.run(*flags, input="sesame\n")
    assert (project / "recorded").read_text() == "once"
    assert result.recap == project.reference("-l", "compute", "--vault-password-file", key)
    assert result.states == {"changed": "node1", "failed": "node2", "ok": "node[3-4]"}
    assert (result.status, result.batch_sizes) == (2, [4])
    assert "running as one batch" in result.stderr and "has only the basic mode" in result.stderr
    assert "node2: failed [fail]: no disk" in result.stdout and "node3: failed" not in result.stdout
    assert "base : Say {{ answer }}" in json.dumps(result.report)
    assert "no disk" in project.command("show").stdout
    cluster["svc1"].wait_for_clean()


def test_hosts_that_anothers_failure_stopped_have_not_succeeded(project):
    first = Step(project, "first", run_once=True).fail("node1")
    script(project, 3, play(first, hosts="node1,node2"), play(Step(project, "later")))
    assert project.run("-w", "node[1-3]").states == {"failed": "node1", "not_run": "node[2-3]"}


def test_a_split_run_survives_a_lost_runner_and_holds_its_locks(project, cluster):
    work = one_step(project, 4).hold("node1", "node3")
    flags = ["--runners", cluster.runners(2), "--split", "independent", "--nsets", 2]
    run = project.start("-w", "node[1-4]", *flags, "--runner-timeout", 8)
    run.wait_until(lambda: len(work.began) == 4, "all hosts")
    assert project.run("-w", "node1", "--on-locked", "skip").states == {"locked": "node1"}
    cluster[work.began["node1"][0]].kill()
    work.release()
    result = run.wait()
    assert (result.status, result.states) == (3, {"lost": "node[1-2]", "changed": "node[3-4]"})
    assert "has only the basic mode" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_cancel_starts_no_further_task_and_leaves_nothing(project, cluster, number):
    work, later = Step(project, "work").hold("node1"), Step(project, "later")
    script(project, 1, play(work, later))
    run = project.start("-w", "node1", "--runners", cluster.runners(1))
    run.wait_until(lambda: work.began, "the host")
    run.signal(number)
    if number == signal.SIGINT:
        run.wait_until(lambda: list(cluster["svc1"].tmp.glob("*/*/halt")), "the halt")
        work.release()
    result = run.wait()
    assert (result.status, result.states, later.began) == (128 + number, {"not_run": "node1"}, {})
    cluster["svc1"].wait_for_clean()


def test_a_hung_host_times_out(project):
    one_step(project, 2).hold("node1")
    result = project.run("-w", "node[1-2]", "--task-timeout", 4)
    assert result.states == {"timed_out": "node1", "changed": "node2"}


def test_doctor_names_the_mode_and_the_entry(project, renamed):
    one_step(project, 1)
    said = project.command("doctor", "--playbook", "site.yml", "--playbook-cmd", renamed).stdout
    assert "in the basic mode, since ansible.executor.playbook_executor." in said
    assert "PlaybookExecutor._tqm is missing" in said and "pinged node1" in said


def test_a_syntax_error_is_ansibles_own(project):
    project.inventory(1)
    project.playbook("- hosts: all\n  tasks:\n    - nosuch_module:\n")
    result = project.run("-w", "node1")
    assert result.status == 1 and "nosuch_module" in result.stderr


def test_targets_are_probed_through_a_playbook(project, cluster):
    project.inventory(2, ssh=True)
    cluster.down("node2")
    project.playbook(json.dumps([play({"raw": "true"})]))
    flags = ["-w", "node[1-2]", "--stale", "1h", "--skip-down"]
    result = project.run(*flags)
    assert (result.status, result.states) == (0, {"changed": "node1", "unreachable": "node2"})
    assert '"boot":"' in project.command("hosts", "--json", "-w", "node1").stdout
    assert project.run(*flags).report is None
