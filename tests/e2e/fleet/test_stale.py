"""--stale, --skip-down and --wait-for-hosts, on nodes that have an sshd each."""

import json
import socketserver
import threading

import pytest
from harness.boots import boot, booting_nodes

PLAYBOOK = """
- hosts: all
  gather_facts: false
  tasks:
    - raw: test ! -e "$HOME/broken"
      tags: [health]
    - raw: cat /proc/sys/kernel/random/uuid > "$HOME/boot_id"
      when: inventory_hostname == reboots | default('')
"""
ALL = ["-w", "node[1-3]"]


@pytest.fixture
def nodes(project, cluster):
    project.playbook(PLAYBOOK)
    return booting_nodes(project, cluster, 3)


def stale(project, *args):
    """The states of a pass, or None if it was idle."""
    journals = set(project.state.glob("runs/*"))
    result = project.run(*ALL, "--stale", "24h", *args)
    if result.report:
        return result.states
    assert (result.status, result.stdout, result.stderr) == (0, "", "")
    assert set(project.state.glob("runs/*")) == journals
    return None


def test_only_what_is_stale_runs(project, cluster, nodes, ansible):
    project.config.write_text(f'[clushible]\nrunners = "{cluster.runners(2)}"\n')
    project.run("-w", "node1")
    assert nodes[0].log.read_text().count("Accepted") == 1, "its boot came over the same login"
    project.run(*ALL, "--tags", "health")
    boot(nodes[0])
    assert stale(project, "-x", "node3") == {"changed": "node[1-2]"}
    assert stale(project) == {"changed": "node3"}
    assert stale(project, "--diff") is None

    # A reboot by the playbook itself is no reason for another run.
    assert stale(project, "-e", "reboots=node2") == {"changed": "node[1-3]"}
    assert stale(project, "-e", "reboots=node2") is None
    (playbook,) = json.loads(project.command("hosts", "--json").stdout)["playbooks"]
    assert playbook["hosts"]["node2"]["boot"] == (nodes[1].home / "boot_id").read_text().strip()
    project.write("group_vars/all.yml", "edited: true")
    assert stale(project, "-e", "reboots=node2") == {"changed": "node[1-3]"}
    cluster["svc1"].wait_for_clean()


def test_failing_and_dead_hosts_leave_cron_idle_until_they_boot(project, nodes):
    (nodes[1].home / "broken").touch()
    nodes[2].kill()
    flags = ["--skip-down"]
    assert stale(project, *flags) == {"changed": "node1", "failed": "node2", "unreachable": "node3"}
    assert stale(project, *flags) == {"failed": "node2", "unreachable": "node3"}
    assert stale(project, *flags) is None
    nodes[2].start()
    boot(nodes[1])
    assert stale(project, *flags) == {"failed": "node2", "changed": "node3"}


def test_a_port_that_accepts_and_closes_is_down(project, cluster):
    """As a port forwarder or socket activation does for a node that is not up."""

    class Closing(socketserver.StreamRequestHandler):
        def handle(self):
            self.rfile.readline()

    project.inventory(2, ssh=True)
    project.playbook(PLAYBOOK)
    with socketserver.TCPServer(("127.0.0.1", 0), Closing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cluster.configure("node2", f"Port {server.server_address[1]}")
        result = project.run("-w", "node[1-2]", "--skip-down")
        server.shutdown()
    assert (result.status, result.states) == (0, {"changed": "node1", "unreachable": "node2"})


def test_dead_hosts_are_left_out_or_waited_for(project, cluster, nodes):
    project.playbook(PLAYBOOK.replace("  tasks:", "  any_errors_fatal: true\n  tasks:"))
    nodes[1].kill()
    nodes[2].freeze()
    result = project.run(*ALL, "--skip-down", "--timeout", 2)
    assert (result.status, result.states) == (0, {"changed": "node1", "unreachable": "node[2-3]"})
    assert project.run("-w", "node2", "--skip-down").status == 4
    nodes[2].thaw()
    cluster.configure("node3", "UserKnownHostsFile /dev/null", "StrictHostKeyChecking yes")
    assert "Host key verification failed" in project.run("-w", "node[1,3]", "--skip-down").stdout

    assert project.run("-w", "node[1-2]", "--wait-for-hosts", 1, "--skip-down").status == 0
    for flags, words in [
        (["--wait-for-hosts", "5m"], "waiting up to 5m00s for node2"),
        (["--retries", 9, "--retry-pause", 1], "trying to reach node2 again"),
    ]:
        running = project.start("-w", "node[1-2]", *flags)
        running.wait_until(lambda: words in running.stderr, "the wait")
        nodes[1].start()
        assert running.wait().states == {"changed": "node[1-2]"}
        nodes[1].kill()
