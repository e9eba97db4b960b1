"""examples/waves against real Slurm. Its three tasks are stood in for: nothing is installed, and
the reboot of a node is that of its slurmd. No node can be logged in to."""

from harness import wait_until
from harness.examples import enter_examples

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


def test_the_example_drains_reboots_and_resumes_the_healthy_nodes(project, slurm, tmp_path):
    enter_examples(project)
    (project / "group_vars/compute.yml").unlink()
    project.write("inventory.ini", "[rack1]\ns[1:2]\n[rack2]\ns3\n[compute:children]\nrack1\nrack2")
    for action in ("package", "reboot", "service"):
        project.write(f"../waves/action_plugins/{action}.py", STAND_IN)
    requests = tmp_path / "requests"
    requests.mkdir()
    project.env["DRAIN_POLL_SECONDS"] = "0.2"
    project.env["SQUEUE_USERS"] = "nobody"  # an admin's habit, which must hide no job
    rebooted = []

    def nodes():
        lines = slurm.call("sinfo", "-hN", "-p", "service", "-o", "%N %T %E").splitlines()
        return dict(line.replace("*", "").split(" ", 1) for line in lines)

    def finish(running):
        def serve_reboots():
            for request in requests.iterdir():
                assert nodes()[request.name].startswith("drained") and not slurm.jobs()
                slurm.reboot(request.name)
                rebooted.append(request.name)
                request.unlink()
            return running.process.poll() is not None

        wait_until(serve_reboots, "the end of the run")
        return running.wait()

    slurm.call("scontrol", "update", "nodename=s3", "state=drain", "reason=bad memory")
    slurm.submit("--nodelist=s1")
    wait_until(lambda: slurm.jobs() == ["RUNNING"], "a user's job")
    flags = ["-c", "../waves/clushible.toml", "-e", f"requests={requests}"]
    running = project.start_command(*flags, "-e", "sick=s2", report=True)
    running.wait_until(lambda: "waiting for jobs" in running.stderr, "the drain")
    assert nodes()["s1"] == "draining clushible: updating" and not list(requests.iterdir())
    slurm.call("scancel", "--me")

    result = finish(running)
    assert (result.status, result.states) == (2, {"ok": "s1", "failed": "s2", "not_run": "s3"})
    assert nodes()["s1"] == "idle none"
    assert nodes()["s2"] == f"drained clushible: failed in run {result.report['run']}"

    assert finish(project.start_command("retry", "-e", "sick=none")).status == 0
    assert nodes() == {"s1": "idle none", "s2": "idle none", "s3": "drained bad memory"}
    assert sorted(rebooted) == ["s1", "s2", "s2", "s3"]
