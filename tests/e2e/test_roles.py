"""The roles and the files of etc/. The roles run on this machine, below a temporary directory."""

import getpass
import grp
import json
import os
import shutil
import subprocess
import tomllib

from harness.tree import TOP

CONFIG = {
    "ansible": {"playbook": 'sité "1".yml', "forks": 8, "inventory": ["a", "b"], "check": False},
    "clushible": {"runners": "svc[1-2]"},
    "placement": [{"targets": "r1n[1-4]", "allowed": "svc1"}, {"targets": "x", "allowed": "svc2"}],
    "cluster": {"west-1": {"clushible": {"runners": "svc3"}}},
}


def apply_roles(project, root, config):
    variables = {
        "clushible_controller_config": config,
        "clushible_controller_binary": str(project.binary),
        "clushible_controller_program": f"{root}/clushible",
        "clushible_controller_config_file": f"{root}/clushible.toml",
        "clushible_controller_state_dir": f"{root}/state",
        "clushible_controller_group": grp.getgrgid(os.getgid()).gr_name,
        "clushible_controller_arguments": ["--max-failures", "5%"],
        "clushible_controller_unit_dir": str(root),
        "clushible_controller_systemd": False,
        "clushible_runner_packages": [],
        "clushible_runner_user": getpass.getuser(),
        "clushible_runner_keys": ["ssh-ed25519 AAAA controller"],
        "clushible_runner_authorized_keys_file": f"{root}/ssh/authorized_keys",
        "clushible_runner_limits_dir": f"{root}/limits.d",
        "clushible_runner_project_dir": str(project.directory),
    }
    project.write("vars.json", json.dumps(variables))
    env = {"ANSIBLE_ROLES_PATH": str(TOP / "roles"), "ANSIBLE_PIPELINING": "1"}
    return project.reference("-e", "@vars.json", env=env)["node1"]


def verify_units(directory):
    units = [directory / "clushible.service", directory / "clushible.timer"]
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", *units], capture_output=True)
    assert done.returncode == 0 and b"clushible" not in done.stderr, done.stderr


def test_roles_install_once_and_keep_a_good_config(project, tmp_path):
    project.inventory(1)
    project.playbook(
        "- {hosts: all, gather_facts: false, roles: [clushible_controller, clushible_runner]}"
    )
    root = tmp_path / "machine"
    root.mkdir()

    first = apply_roles(project, root, CONFIG)
    assert (first["changed"], first["failed"]) == (8, 0)
    second = apply_roles(project, root, CONFIG)
    assert (second["changed"], second["failed"]) == (0, 0)
    assert apply_roles(project, root, {"ansible": {"frks": 1}})["failed"] == 1

    assert tomllib.loads((root / "clushible.toml").read_text()) == CONFIG
    assert '"--max-failures" "5%%"\nKillMode' in (root / "clushible.service").read_text()
    assert "AAAA controller" in (root / "ssh/authorized_keys").read_text()
    verify_units(root)


def test_roles_pass_ansible_lint(project):
    shutil.copytree(TOP / "roles", project / "roles")
    done = subprocess.run(
        ["ansible-lint", "--offline", "--strict", "roles"], cwd=project.directory, env=project.env
    )
    assert done.returncode == 0


def test_the_units_are_valid(project, tmp_path):
    for name in ("clushible.service", "clushible.timer"):
        text = (TOP / "etc" / name).read_text()
        (tmp_path / name).write_text(text.replace("=clushible ", f"={project.binary} "))
    verify_units(tmp_path)
