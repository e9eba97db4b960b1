"""What the runs have left on each host, and applying what a check found."""

import json

import pytest
from harness.journal import Journal

PLAYBOOK = """
- hosts: all
  gather_facts: false
  tasks:
    - name: Write the motd
      template: {src: motd.j2, dest: "{{ playbook_dir }}/out/{{ inventory_hostname }}"}
      notify: Restart
    - fail:
      when: inventory_hostname == broken | default('')
  handlers:
    - name: Restart
      debug:
"""


@pytest.fixture
def out(project):
    project.inventory(3)
    project.playbook(PLAYBOOK)
    project.write("motd.j2", "{{ greeting | default('hello') }}\n")
    (project / "out").mkdir()
    return project / "out"


def hosts(project, *args):
    result = project.command("hosts", "--nodeset", *args)
    assert (result.status, result.stderr) == (0, "")
    return result.stdout.strip()


def test_the_state_outlives_the_journals_and_names_groups(project, out, tmp_path):
    project.config.write_text("[history]\nkeep_runs = 1\n")
    first = project.run("-w", "node[1-3]", "-e", "broken=node3")
    (out / "node2").write_text("defaced")
    project.run("-w", "node[1-2]", "--check", "--report", tmp_path / "m.prom")
    assert len(list(project.state.glob("runs/*.journal"))) == 1

    (playbook,) = json.loads(project.command("hosts", "--json").stdout)["playbooks"]
    assert playbook["playbook"] == str(project / "site.yml")
    one, two, three = playbook["hosts"].values()
    assert (one["state"], one["last_success_run"]) == ("changed", first.report["run"])
    assert one["version"] and one["drifted_tasks"] == one["owed_handlers"] == []
    assert two["drifted_tasks"] == ["Write the motd"]
    assert (three["state"], three["last_success"]) == ("failed", None)
    assert three["owed_handlers"] == ["Restart"]
    text = project.command("hosts").stdout
    assert "node2: drifted [Write the motd]\nnode3: owes [Restart]\n" in text

    assert hosts(project, "--drifted") == "node2"
    assert hosts(project, "--state", "failed,lost") == "node3"
    assert hosts(project, "--stale", "1d", "-w", "node[2-4]") == "node[3-4]"
    assert hosts(project, "--stale", "0") == "node[1-3]"
    metrics = (tmp_path / "m.prom").read_text()
    for name in ("drifted", "owing_handlers", "never_converged"):
        labels = 'cluster="",playbook="site.yml",mode="check"'
        assert f"clushible_fleet_hosts_{name}{{{labels}}} 1\n" in metrics

    assert project.run("-w", "@fleet:drifted").states == {"changed": "node2"}
    assert hosts(project, "--drifted") == ""
    assert project.command("nodeset", "-f", "@fleet:all!@fleet:owing").stdout == "node[1-2]\n"


def test_journals_of_the_first_release_are_taken_in(project):
    for number, (user, state) in enumerate([("ann", "ok"), ("root", "failed")]):
        journal = Journal(["n1", f"n{number + 2}"], id=f"{number}", unix_ms=number + 1, user=user)
        journal.end(0, state)
        journal.end(1, "changed")
        journal.save(project.state)
    assert hosts(project, "--state", "failed") == "n1"
    assert hosts(project, "--state", "changed", "--playbook", "site.yml") == "n[2-3]"
    assert project.command("hosts", "--playbook", "other.yml").status == 1


def test_apply_does_what_the_check_showed_or_says_why_not(project, out):
    assert "make one with --check" in project.command("apply").stderr
    (out / "node1").write_text("welcome\n")
    flags = ["-e", "greeting=welcome", "--check", "--fail-on-change"]
    check = project.run("-w", "node[1-2]", *flags)
    assert f"to apply this to 1 host: clushible apply {check.report['run']}" in check.stdout

    motd = (project / "motd.j2").read_text()
    project.write("motd.j2", "edited")
    project.write("host_vars/node2.yml", "greeting: new")
    refused = project.command("apply")
    assert refused.status == 1
    assert "host_vars/node2.yml (new), motd.j2 (edited)" in refused.stderr
    project.write("motd.j2", motd)
    (project / "host_vars/node2.yml").unlink()
    for flags in (["-e", "greeting=bye"], ["--tags", "a"], ["-w", "node3"]):
        assert project.command("apply", *flags).status == 1
    assert not (out / "node2").exists()

    project.write("notes.txt", "no part of the playbook")
    applied = project.command("apply", report=True)
    assert (applied.status, applied.states) == (0, {"changed": "node2"})
    assert (out / "node2").read_text() == "welcome\n"
    assert "was no check" in project.command("apply", applied.report["run"]).stderr
