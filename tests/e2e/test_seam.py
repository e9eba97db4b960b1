"""Each runner judges its own Ansible before it patches anything, and the zygote gets into it."""

import json
import subprocess

import pytest
from harness.altered import altered_ansible, verdict
from harness.scripted import Step, one_step, play, script
from harness.tree import TOP


def review(ansible):
    done = subprocess.run([TOP / "runner/review-ansible", ansible], capture_output=True, text=True)
    return done.stdout


def test_each_tested_ansible_gets_the_full_mode(ansible):
    assert "gets the full mode" in review(ansible)


def test_a_review_names_each_function_whose_code_has_changed(tmp_path):
    edit = ("plugins/strategy/linear.py", "skip_rest = False", "skip_rest = bool(0)")
    found = review(altered_ansible(tmp_path / "copy", edits=[edit]))
    assert "gets the full mode, if it passes the self-test" in found
    assert "ansible.plugins.strategy.linear.StrategyModule.run is not as in 2.14" in found


def test_a_missing_accelerator_costs_only_speed(project, tmp_path):
    script(project, 2, play(Step(project, "work", run_once=True)))
    project.ansible = altered_ansible(tmp_path / "copy", renamed="_early_needs_tmp_path")
    assert "unaccelerated" in verdict(project)
    result = project.run("-w", "node[1-2]")
    assert (result.status, result.report["split"]) == (0, "coordinated")
    assert "no accelerators" in result.stderr and "_early_needs_tmp_path" in result.stderr


def test_a_runner_in_the_basic_mode_takes_no_part_in_a_shared_run(project, cluster, tmp_path):
    altered_ansible(tmp_path / "copy", renamed="_queue_task")
    cluster.add_server("svc1", env={"PATH": f"{tmp_path / 'copy'}:{cluster.path}"})
    cluster.add_server("svc2")
    work = one_step(project, 4).hold("node1")
    run = project.start("-w", "node[1-4]", "--runners", "svc[1-2]")
    run.wait_until(lambda: "svc1: its ansible-core" in run.stderr, "the runner's dismissal")
    work.release()
    result = run.wait()
    assert (result.status, result.report["split"]) == (0, "independent")
    assert len(work.began_on("svc2")) == 4


@pytest.mark.parametrize("path, split", [("site:$PYTHONPATH", "independent"), ("site", "whole")])
def test_a_wrapper_keeps_its_own_sitecustomize(project, ansible, path, split):
    project.write("site/sitecustomize.py", "import os; os.environ['SITE'] = 'loaded'")
    wrapper = f'#!/bin/sh\nPYTHONPATH=$PWD/{path} exec {ansible} "$@"\n'
    script(project, 1, play({"assert": {"that": "lookup('env', 'SITE') == 'loaded'"}}))
    result = project.run("-w", "node1", "--playbook-cmd", project.write("wrap", wrapper, 0o755))
    assert (result.states, result.report["split"]) == ({"ok": "node1"}, split)


def test_a_wrapper_that_clears_the_environment_is_refused(project):
    work = one_step(project, 1)
    wrapper = '#!/bin/sh\nexec env -i LANG=C.UTF-8 HOME="$HOME" ansible-playbook "$@"\n'
    result = project.run("-w", "node1", "--playbook-cmd", project.write("wrap", wrapper, 0o755))
    assert (result.status, work.began) == (1, {})
    assert "did not load clushible's callback" in result.stderr


def test_a_callback_that_flushes_at_exit_flushes(project, cluster, ansible):
    project.write(
        "callback_plugins/late.py",
        """
        import atexit
        from ansible.plugins.callback import CallbackBase
        HOSTS = []
        atexit.register(lambda: HOSTS and open("flushed", "a").write("".join(HOSTS)))
        class CallbackModule(CallbackBase):
            def v2_runner_on_ok(self, result):
                HOSTS.append(f"{result._host.name} ")
        """,
    )
    project.inventory(2)
    project.playbook(json.dumps([play({"debug": None})]))
    assert project.run("-w", "node[1-2]", "--runners", cluster.runners(2), "--nsets", 2).status == 0
    assert sorted((project / "flushed").read_text().split()) == ["node1", "node2"]
