"""A task gives one result, whatever becomes of its worker."""

import pytest
from harness.scripted import Step, one_step, play, script

# Fails the forks of workers while the file `scarce` holds a count above zero.
SCARCE = """
    import errno, os, pathlib, sys
    def fork(real=os.fork, left=pathlib.Path("scarce")):
        if sys._getframe(1).f_code.co_name == "_launch" and int(left.read_text()) > 0:
            left.write_text(str(int(left.read_text()) - 1))
            raise OSError(errno.EAGAIN, "no more processes")
        return real()
    os.fork = fork
    """


@pytest.mark.parametrize(
    "failures, states", [(1, {"changed": "node[1-2]"}), (5, {"lost": "node1", "changed": "node2"})]
)
def test_a_fork_that_fails_is_tried_again_or_costs_its_host(project, ansible, failures, states):
    one_step(project, 2)
    project.write("scarce", str(failures))
    site = project.write("site/sitecustomize.py", SCARCE).parent
    result = project.run("-w", "node[1-2]", env={"PYTHONPATH": str(site)})
    assert result.states == states
    assert ("no more processes" in result.stdout) == ("lost" in states)


def test_workers_that_are_killed_cost_just_their_hosts(project, ansible):
    project.write(
        "action_plugins/crash.py",
        """
        import os
        from ansible.plugins.action import ActionBase
        class ActionModule(ActionBase):
            def run(self, tmp=None, task_vars=None):
                if int(task_vars["inventory_hostname"][4:]) <= 45:
                    os.kill(os.getpid(), 9)
                return {}
        """,
    )
    script(project, 50, play({"crash": None}))
    result = project.run("-w", "node[1-50]", "--forks", 2)
    assert result.states == {"lost": "node[1-45]", "ok": "node[46-50]"}


def test_a_second_result_of_a_worker_is_ignored(project, ansible):
    project.write(
        "action_plugins/twice.py",
        """
        import multiprocessing, pathlib, time
        from ansible.plugins.action import ActionBase
        class ActionModule(ActionBase):
            def run(self, tmp=None, task_vars=None):
                queue = multiprocessing.current_process()._final_q
                send = queue.send_task_result
                def twice(*args, **kwargs):
                    send(*args, **kwargs)
                    while not pathlib.Path("steps/later/node1.began").exists():
                        time.sleep(0.05)
                    send(*args, **kwargs)
                    pathlib.Path("steps/later/node1.held").unlink()
                queue.send_task_result = twice
                return {}
        """,
    )
    script(project, 1, play({"twice": None}, Step(project, "later").hold("node1")))
    result = project.run("-w", "node1")
    assert result.states == {"changed": "node1"} and result.hosts["node1"]["ok"] == 2


@pytest.mark.parametrize("split", ["exact", "none"])
def test_a_host_that_timed_out_runs_nothing_after_clear_host_errors(project, ansible, split):
    hang, later = Step(project, "hang").hold("node1"), Step(project, "later")
    script(project, 2, play(hang, {"meta": "clear_host_errors"}), play(later))
    result = project.run("-w", "node[1-2]", "--task-timeout", 3, "--split", split)
    assert result.states == {"timed_out": "node1", "changed": "node2"}
    assert list(later.began) == ["node2"] and result.hosts["node1"]["unreachable"] == 0
