"""--drain slurm against real Slurm, with running jobs."""

import signal

import pytest
from harness import wait_until
from harness.examples import enter_examples
from harness.scripted import Step, play, script

DRAIN = ["-w", "s[1-3]", "--drain", "slurm"]
IDLE, OURS = "idle none", "clushible: running site.yml"
STAND_IN = """
import pathlib, time
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        node, action = task_vars["inventory_hostname"], self._task.action
        request = pathlib.Path(task_vars["requests"], node)
        if action == "reboot":
            request.touch()
        while request.exists():
            time.sleep(0.1)
        return {"failed": action == "service" and node == task_vars["sick"]}
"""


@pytest.fixture
def work(project):
    step = Step(project, "work")
    script(project, "s[1:3]", play(step))
    return step


def occupy(slurm, node):
    slurm.submit(f"--nodelist={node}")
    wait_until(lambda: slurm.nodes()[node].startswith("alloc"), "a user's job")


def test_idle_nodes_go_first_and_no_job_meets_the_playbook(project, slurm, work):
    project.env["SQUEUE_USERS"] = "nobody"  # an admin's habit, which must hide no job
    occupy(slurm, "s1")
    work.hold("s2")
    running = project.start(*DRAIN, "--max-drained", 1)
    running.wait_until(lambda: work.began, "the first node")
    assert slurm.nodes() == {"s1": "allocated none", "s2": f"drained {OURS}", "s3": IDLE}
    slurm.submit("--nodelist=s2")
    assert sorted(slurm.jobs()) == ["PENDING", "RUNNING"]
    work.release()
    running.wait_until(lambda: "waiting for jobs on s1" in running.stderr, "the last drain")
    wait_until(lambda: slurm.jobs() == ["RUNNING"] * 2, "the job that had to wait")
    assert sorted(work.began) == ["s2", "s3"] and slurm.nodes()["s1"] == f"draining {OURS}"
    slurm.call("scancel", "--nodelist=s1")
    assert running.wait().states == {"changed": "s[1-3]"}
    assert slurm.nodes() == {"s1": IDLE, "s2": "allocated none", "s3": IDLE}


def test_a_suspended_job_counts_and_an_interrupt_resumes_what_is_untouched(project, slurm, work):
    occupy(slurm, "s1")
    slurm.call("scontrol", "suspend", slurm.call("squeue", "-ho", "%i").strip())
    running = project.start(*DRAIN, "--max-drained", "100%")
    running.wait_until(lambda: len(work.ended) == 2, "the idle nodes")
    running.signal(signal.SIGINT)
    assert running.wait().states == {"changed": "s[2-3]", "not_run": "s1"}
    assert slurm.jobs() == ["SUSPENDED"] and "drain" not in str(slurm.nodes())


def test_failed_nodes_stay_drained_and_use_up_the_limit(project, slurm, work):
    work.fail("s1")
    result = project.run(*DRAIN, "--max-drained", 1)
    assert (result.status, result.states) == (2, {"failed": "s1", "not_run": "s[2-3]"})
    assert "s1 must stay drained, and --max-drained allows 1" in result.stdout
    blame = f"drained clushible: site.yml failed in run {result.report['run']}"
    assert slurm.nodes() == {"s1": blame, "s2": IDLE, "s3": IDLE}
    work.release()
    assert project.command("retry").status == 0
    assert set(slurm.nodes().values()) == {IDLE}


def test_what_others_have_done_to_a_node_stays(project, slurm, work):
    slurm.call("scontrol", "update", "nodename=s1", "state=drain", "reason=bad | memory")
    slurm.call("scontrol", "update", "nodename=s2", "state=down", "reason=cable")
    work.hold("s3")
    running = project.start(*DRAIN)
    running.wait_until(lambda: "s3" in work.began, "the last node")
    slurm.call("scontrol", "update", "nodename=s3", "state=drain", "reason=fan")
    work.release()
    assert running.wait().states == {"changed": "s[1-3]"}
    assert slurm.nodes() == {"s1": "drained bad | memory", "s2": "down cable", "s3": "drained fan"}


def test_the_next_pass_finishes_what_a_killed_one_began(project, slurm, work):
    cron = [*DRAIN, "--max-drained", 2, "--stale", "24h"]
    work.hold("s2")
    running = project.start(*cron)
    running.wait_until(lambda: "s1: changed" in project.command("show").stdout, "the first node")
    running.signal(signal.SIGKILL)
    running.wait()
    work.release()
    assert slurm.nodes() == {"s1": f"drained {OURS}", "s2": f"drained {OURS}", "s3": IDLE}
    assert project.run(*cron).status == 0
    assert set(slurm.nodes().values()) == {IDLE} and project.run(*cron).report is None


def test_a_controller_that_is_away_is_waited_for_and_a_new_hold_counts(project, slurm, work):
    work.hold("s1")
    running = project.start(*DRAIN)
    running.wait_until(lambda: work.began, "the first node")
    slurm.stop_controller()
    assert project.command("hold", "s3", "--reason", "test").status == 0
    work.release()
    try:
        running.wait_until(lambda: "waiting for Slurm" in running.stderr, "the notice")
    finally:
        slurm.start_controller()
    assert running.wait().states == {"changed": "s[1-2]", "locked": "s3"}
    wait_until(lambda: set(slurm.nodes().values()) == {IDLE}, "all nodes in service")


def test_a_host_that_slurm_lacks_is_refused(project, slurm, work):
    script(project, "s[1:4]", play(work))
    refused = project.run("-w", "s[1-4]", "--drain", "slurm")
    assert refused.status == 1 and "Slurm has no node s4" in refused.stderr
    assert project.run("-w", "s[1-4]", "--drain", "slurm", "--check").status == 0
    assert set(slurm.nodes().values()) == {IDLE} and not work.began


def test_the_example_survives_its_reboots(project, slurm, tmp_path):
    """Its three tasks are stood in for, and the reboot of a node is that of its slurmd."""
    enter_examples(project)
    (project / "group_vars/compute.yml").unlink()
    project.write("inventory.ini", "[compute]\ns[1:3]")
    for action in ("package", "reboot", "service"):
        project.write(f"../drain/action_plugins/{action}.py", STAND_IN)
    requests = tmp_path / "requests"
    requests.mkdir()
    flags = ["-c", "../drain/clushible.toml", "-e", f"requests={requests}", "-e", "sick=s3"]
    running = project.start_command(*flags, report=True)

    def serve_reboots():
        for request in requests.iterdir():
            assert slurm.nodes()[request.name].startswith("drained")
            slurm.reboot(request.name)
            request.unlink()
        return running.process.poll() is not None

    wait_until(serve_reboots, "the end of the run")
    assert running.wait().states == {"ok": "s[1-2]", "failed": "s3"}
    assert [state.split()[0] for state in slurm.nodes().values()] == ["idle", "idle", "drained"]
