"""`clushible doctor` names every fault of a site in one call, and changes nothing."""

import re
import subprocess

import pytest
from harness.cluster import make_key
from harness.namespaces import UNSHARE_MOUNTS, can_unshare

PLAYBOOK = """
    - hosts: all
      gather_facts: false
      tasks:
        - command: touch {{ playbook_dir }}/ran
"""


def remarks(result, grade):
    """Each remark as `TOPIC TEXT` on one line."""
    joined = re.sub(r"\n +", " ", result.stdout)
    lines = [" ".join(line.split()) for line in joined.splitlines()]
    return [line.removeprefix(f"{grade} ") for line in lines if line.startswith(f"{grade} ")]


def assert_match(found, *patterns):
    assert len(found) == len(patterns)
    for pattern in patterns:
        assert any(re.match(pattern, line) for line in found), pattern


def add_vaults(project):
    project.vault("sesame\n")
    whole = (project / "group_vars/all.yml").read_text()
    project.write("vars/inline.yml", "pin: !vault |\n  " + whole.replace("\n", "\n  "))


def test_a_sound_site(project, cluster, ansible):
    project.inventory(9, ssh=True)
    project.playbook(PLAYBOOK)
    add_vaults(project)
    project.config.write_text(
        f"""
        [ansible]
        playbook = "site.yml"
        playbook_cmd = "{ansible}"
        vault_password_file = "vault.key"
        [clushible]
        runners = "{cluster.runners(2)}"
        valid_targets = "node[1-7]"
        protected = "node1"
        """
    )
    result = project.command("doctor")
    assert result.status == 0 and result.stdout.endswith("\n0 problems, 0 warnings\n")
    assert {
        "project svc[1-2]: readable and alike",
        "vault svc[1-2]: decrypts 2 files",
        "targets 6 of 9 hosts in the inventory",
        "targets svc[1-2]: pinged node[2,4,6]",
    } <= set(remarks(result, "ok"))
    assert not (project / "ran").exists() and not project.state.exists()
    assert not list(cluster["svc1"].tmp.iterdir())


def test_every_fault_is_listed_at_once(project, cluster):
    project.inventory(3, ssh=True)
    project.playbook(PLAYBOOK)
    add_vaults(project)
    (project / "group_vars/all.yml").unlink()
    cluster.runners(2)
    other = project.write("other.cfg", "[defaults]\ninventory = inventory.ini\nforks = 900000\n")
    cluster.add_server("svc3", env={"ANSIBLE_CONFIG": other})
    cluster.down("svc4", "node2")
    make_key(cluster.directory / "strange")
    cluster.add_server("svc5", settings=[f"HostKey {cluster.directory / 'strange'}"])
    cluster.add_server("svc6", settings=["AuthorizedKeysFile /dev/null"])
    project.config.write_text('[[window]]\ndays = "someday"\n')
    project.state.touch()

    result = project.command("doctor", "--runners", "svc[1-6]", "site.yml")
    assert result.status == 1
    assert_match(
        remarks(result, "problem"),
        r"config .*'someday'",
        r"state cannot write in .*--state-dir",
        r"login svc4: .*refused.*; ",
        r"login svc5: the host key .* has changed .*ssh-keygen -R",
        r"login svc6: .*must work without a prompt",
        r"project svc3: differs from svc\[1-2\] in ansible.cfg, other.cfg; mount",
        r"vault svc\[1-3\]: cannot decrypt vars/inline.yml; give",
    )
    assert_match(
        [line for line in remarks(result, "warning") if "cannot ping node2; bring" not in line],
        r"config valid_targets is not set, so the inventory is the only guard",
        r"capacity svc3: .* \d+ hosts at a time, more than",
    )
    assert "targets svc[1-3]: pinged node[1,3]" in remarks(result, "ok")


def test_a_broken_playbook_hides_nothing(project):
    project.inventory("node1\nnode2 ansible_python_interpreter=/no/python\n")
    project.playbook("- hosts: all\n  tusks: []\n")
    result = project.command("doctor", "site.yml")
    assert_match(
        remarks(result, "problem"),
        r"playbook localhost: Ansible cannot load it; .*'tusks'",
        r"targets localhost: cannot ping node2; .*/no/python",
    )


def test_the_play_says_how_its_hosts_are_reached(project, cluster):
    project.write("inventory.ini", "node1 ansible_python_interpreter=/usr/bin/python3\nnode2\n")
    project.playbook("- hosts: node1\n  connection: local\n")
    result = project.command("doctor", "site.yml")
    assert "targets localhost: pinged node1" in remarks(result, "ok")
    assert any("cannot ping node2" in line for line in remarks(result, "warning"))


def test_faults_of_the_controller_and_of_ansible(project):
    groups = project.write(
        "groups/groups.conf", "[Main]\ndefault: a\n[a]\nmap: true\nlist: false\n"
    )
    result = project.command(
        "doctor", "--playbook-cmd", "/no/ansible", env={"CLUSTERSHELL_CFGDIR": str(groups.parent)}
    )
    assert_match(
        remarks(result, "problem"),
        r"groups .*false",
        r"runner localhost: cannot find '/no/ansible' there; install",
    )
    assert any(line.startswith("playbook none is named") for line in remarks(result, "warning"))


def test_an_admin_who_cannot_write_the_state_of_cron_is_warned(project):
    if not can_unshare():
        pytest.skip("this user may not make a mount namespace")
    mounts = "mount -t tmpfs x /var/lib && mkdir /var/lib/clushible"
    mounts += " && mount -t tmpfs -o ro x /var/lib/clushible"
    words = [*UNSHARE_MOUNTS.split(), "sh", "-c", f'{mounts} && exec "$0" doctor', project.binary]
    how = {"cwd": project.directory, "env": project.env, "text": True, "capture_output": True}
    assert "you cannot write in '/var/lib/clushible'" in subprocess.run(words, **how).stdout


def test_under_git_the_commit_is_checked(project, cluster):
    project.inventory(1)
    project.playbook(PLAYBOOK)
    script = "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm one"
    subprocess.run(script, shell=True, check=True, cwd=project.directory, env=project.env)
    project.playbook("not a playbook")
    runners = cluster.runners(2)
    result = project.command("doctor", "--transport", "git", "--runners", runners, "site.yml")
    assert result.status == 0
    assert "project svc[1-2]: readable and alike" in remarks(result, "ok")
    assert any("uncommitted changes to site.yml" in line for line in remarks(result, "warning"))
