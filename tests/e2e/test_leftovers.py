"""What Ansible starts beside its tasks does not stay on a runner either."""

import signal

import psutil
import pytest
from harness import wait_until
from harness.scripted import one_step


def test_an_inventory_script_ends_with_a_cancelled_run(project, cluster):
    one_step(project, 1)
    project.write("slow.sh", "#!/bin/sh\ntouch reading\nexec sleep 100\n", mode=0o755)
    run = project.start("-w", "node1", "-i", "slow.sh", "--runners", cluster.runners(1))
    run.wait_until((project / "reading").exists, "the inventory script")
    run.signal(signal.SIGTERM)
    assert run.wait().status == 128 + signal.SIGTERM
    cluster["svc1"].wait_for_clean()


@pytest.mark.parametrize("moved", [False, True], ids=["ours", "the-sites"])
def test_control_masters_end_with_the_run_wherever_their_sockets_are(project, cluster, moved):
    def masters():
        """They overwrite their environment, so only their title tells whose they are."""
        titles = (" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))
        return [title for title in titles if title.startswith(f"ssh: {cluster.directory}/")]

    work = one_step(project, 1).hold("node1")
    inventory = project.inventory(1, ssh=True)
    inventory.write_text(inventory.read_text().replace("ansible_ssh_args=-oControlMaster=no", ""))
    if moved:
        project.write("ansible.cfg", f"[ssh_connection]\ncontrol_path_dir={cluster.directory}/cp")
    run = project.start("-w", "node1", "-i", inventory, "--runners", cluster.runners(1))
    run.wait_until(masters, "a master")
    work.release()
    assert run.wait().states == {"changed": "node1"}
    wait_until(lambda: not masters(), "the end of the master", timeout=30)
