"""The examples, as they are, with the nodes' files sent to a temporary directory."""

import re
import shlex
import subprocess

import pytest
from harness.examples import enter_examples
from harness.tree import TOP

COMPUTE = "r[1-2]n[1-3]"


@pytest.fixture
def nodes(project, cluster):
    return enter_examples(project)


def start_leaders(cluster):
    for name in ("leader1", "leader2"):
        cluster.add_server(name)


def test_the_cron_entry_converges_and_then_the_audit_is_silent(project, cluster, nodes, tmp_path):
    start_leaders(cluster)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/clushible").symlink_to(project.binary)
    env = {**project.env, "PATH": f"{tmp_path}/bin:{project.env['PATH']}"}

    def call(*argv):
        done = subprocess.run(argv, cwd=project.directory, env=env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    entry = re.search(r"^\* .* root (.*)$", (TOP / "etc/clushible.cron").read_text(), re.M)
    here = ["-c", "../cron/clushible.toml", "--project-dir=.", f"--log-file={tmp_path}/log"]
    here += [f"--report={tmp_path}/m.prom", "--outside-window=run"]
    assert call(*shlex.split(entry[1]), *here) == (0, "")
    assert (nodes / "r2n3/etc/motd").read_text() == "r2n3 (example, 6 compute nodes)\n"
    (tmp_path / "m.prom").unlink()
    assert call(*shlex.split(entry[1]), *here) == (0, "")
    assert len(list(project.state.glob("runs/*.journal"))) == 1
    assert 'state="changed"} 6' in (tmp_path / "m.prom").read_text()

    audit = ["../drift-audit/audit", tmp_path, "--tags=motd"]
    assert call(*audit) == (0, "")
    (nodes / "r1n2/etc/motd").write_text("defaced\n")
    status, output = call(*audit)
    assert status == 5 and "-defaced" in output
    assert "defaced" in (tmp_path / "drift.html").read_text()


def test_racks_are_placed_by_rules_or_by_topology(project, cluster, nodes):
    start_leaders(cluster)
    topology = ["-w", COMPUTE, "--runners", "leader[1-2]", "--topology", "../racks/topology.conf"]
    for flags in (["-c", "../racks/clushible.toml"], topology):
        table = project.command(*flags, "--playbook", "site.yml", "--partition-only").stdout
        rows = re.findall(r"(leader\d)\b.*\b(r\d)n", table)
        assert set(rows) == {("leader1", "r1"), ("leader2", "r2")}
