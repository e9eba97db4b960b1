"""`impact` shows what a commit would change, and nothing that the hosts lack already."""

import subprocess

import pytest
from harness.git import commit, git

PLAYBOOK = """
- hosts: all
  gather_facts: false
  vars: {disk: "DISKS/{{ inventory_hostname }}"}
  tasks:
    - {name: Conf, template: {src: conf.j2, dest: "{{ disk }}.conf"}}
    - {name: Motd, copy: {content: "welcome", dest: "{{ disk }}.motd"}}
    - {name: Probe, command: "true", changed_when: false}
    - {name: Never, command: "true", when: false}
- {hosts: gpu, gather_facts: false, roles: [cuda]}
"""
CONF = "first\nname {{ inventory_hostname }}\nsize {{ size }}\nlast\n"
ALL = ["-w", "node[1-3]", "--playbook", "site.yml"]


@pytest.fixture
def disks(project, tmp_path):
    """Three converged nodes."""
    (tmp_path / "disks").mkdir()
    project.inventory("node[1:2]\n[gpu]\nnode3\n")
    project.playbook(PLAYBOOK.replace("DISKS", str(tmp_path / "disks")))
    project.write("templates/conf.j2", CONF)
    project.write("group_vars/all.yml", "size: 1")
    project.write("roles/cuda/tasks/main.yml", "- ping:")
    commit(project)
    assert project.run(*ALL).status == 0
    return tmp_path / "disks"


def impact(project, files, *args, of="next"):
    """Of a branch with these files, which the work tree does not have."""
    git(project, "switch", "-qC", "next")
    for name, text in files.items():
        project.write(name, text)
    commit(project)
    git(project, "switch", "-q", "-")
    flags = ["--playbook-cmd", project.ansible] if project.ansible else []
    return project.command("impact", of, *ALL, *flags, *args)


def contents(*folders):
    return {path: path.read_bytes() for top in folders for path in top.rglob("*") if path.is_file()}


def test_only_the_commits_own_changes_show(project, disks, ansible):
    (disks / "node2.motd").write_text("drifted")
    (disks / "node2.conf").write_text("first\nname node2\nsize 1\nlast\ndrifted\n")
    before = contents(disks, project.state)
    result = impact(project, {"group_vars/all.yml": "size: 2"}, "--fail-on-change")
    assert result.status == 5 and result.stdout.count("    -size 1\n    +size 2\n") == 2
    assert "node[1,3]: [Conf]" in result.stdout and "node[1-3]: [Probe]" in result.stdout
    assert not any(word in result.stdout for word in ("drifted", "Motd", "Never", "clushible/"))
    assert "3 hosts checked: 3 would change, 0 would newly fail" in result.stdout
    assert contents(disks, project.state) == before and git(project, "status", "-s") == ""


def test_hosts_that_read_nothing_of_it_are_not_checked(project, disks):
    for files, words in [
        ({"host_vars/node1.yml": "size: 2"}, "1 host checked: 1 would change"),
        ({"group_vars/gpu.yml": "size: 2"}, "1 host checked: 1 would change"),
        ({"roles/cuda/tasks/main.yml": "- fail:"}, "1 host checked: 0 would change, 1 would newly"),
        ({"README.md": "x"}, "0 hosts checked"),
    ]:
        assert words in impact(project, files).stdout
    project.write("host_vars/node1.yml", "size: 1")
    (project / "host_vars/node2.yml").symlink_to("node1.yml")
    commit(project)
    assert (
        ": 2 would change"
        in impact(project, {"host_vars/node1.yml": "size: 2"}, of="@..next").stdout
    )


def test_a_change_that_no_diff_shows_is_not_taken_for_drift(project, disks):
    (disks / "node2.motd").write_text("drifted")
    edited = (project / "site.yml").read_text().replace('"welcome"', '"welcome", mode: "0600"')
    assert (
        "node2: [Motd]\n    its arguments or hidden" in impact(project, {"site.yml": edited}).stdout
    )


def test_a_new_failure_and_a_new_host(project, disks):
    inventory = "node4\n" + (project / "inventory.ini").read_text()
    files = {"host_vars/node2.yml": "size: '{{ typo }}'", "inventory.ini": inventory}
    result = impact(project, files, "-w", "node4")
    assert result.status == 2 and "Would newly fail\nnode2: failed [Conf]" in result.stdout
    assert "node4: [Motd]" in result.stdout


def test_a_comment_is_bounded_and_keeps_text_and_secrets_in(project, disks, tmp_path):
    key = project.write("../key", "password")
    flags = ["--vault-password-file", key]

    def vault(text):
        words = ["ansible-vault", "encrypt_string", *flags, "--name=size", text]
        how = {"env": project.env, "stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        return subprocess.check_output(words, text=True, **how)

    project.write("group_vars/all.yml", vault("old-secret"))
    commit(project)
    project.run(*ALL, *flags)
    hostile = "```\n@team <img src=x>\n{% for n in range(4000) %}{{ n }} lines\n{% endfor %}"
    files = {"group_vars/all.yml": vault("new-secret"), "templates/conf.j2": CONF + hostile}
    result = impact(project, files, *flags, "--report", tmp_path / "comment.md")
    comment = (tmp_path / "comment.md").read_text()
    assert " size <hidden>" in comment and "-secret" not in comment + result.stdout
    dropped = impact(project, {"templates/conf.j2": "x"}, *flags).stdout
    assert "-size <hidden>" in dropped
    outside = "".join(comment.split("\n```")[::2])
    assert "@team" in comment and "@team" not in outside and len(comment) < 60_000


def test_wrong_input_checks_nothing(project, disks):
    for words, complaint in [
        ([], "name a commit"),
        (["tpyo"], "'tpyo' names no commit"),
        (["tpyo..HEAD"], "'tpyo' names no commit"),
        (["HEAD...HEAD"], "neither REF nor BASE..REF"),
        (["HEAD", "--report", "a.json"], "a.json' in .md"),
        (["HEAD", "--state-dir", project / "../other"], "write BASE..HEAD"),
        (["HEAD", "-w", "node9"], "node9 is not in the inventory"),
    ]:
        refused = project.command("impact", *words, *ALL)
        assert refused.status == 1 and complaint in refused.stderr
