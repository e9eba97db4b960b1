"""Bad input gets one message that names the cause, exit status 1, and starts nothing."""

import pytest
from harness.scripted import one_step

FILES = {
    "unknown_module.yml": "- {hosts: all, tasks: [frobnicate: ]}",
    "unknown_role.yml": "- {hosts: all, roles: [absent_role]}",
    "bad.toml": "[ansible]\nfrks = 3\n",
}
CASES = {
    "node set": (["-w", "node[1-3"], "node[1-3"),
    "no targets": (["-w", "node1!node1"], "target"),
    "empty targets": (["-w", ""], "empty"),
    "unknown target": (["-w", "node[1-4]"], "node4"),
    "invalid target": (["-w", "node[1-3]", "--valid-targets", "node[1-2]"], "node3"),
    "empty limit": (["-w", "node1", "--", "--limit", ""], "limit"),
    "limit leaves none": (["-w", "node1", "--", "--limit", "node2"], "limit"),
    "config file": (["-w", "node1", "-c", "absent.toml"], "absent.toml"),
    "config key": (["-w", "node1", "-c", "bad.toml"], "frks"),
    "playbook": (["-w", "node1", "--playbook", "absent.yml"], "absent.yml"),
    "module": (["-w", "node1", "--playbook", "unknown_module.yml"], "frobnicate"),
    "role": (["-w", "node1", "--playbook", "unknown_role.yml"], "absent_role"),
    "inventory": (["-w", "node1", "-i", "absent.ini"], "absent.ini"),
    "project": (["-w", "node1", "--project-dir", "/absent/project"], "/absent/project"),
    "command": (["-w", "node1", "--playbook-cmd", "absent-playbook"], "absent-playbook"),
    "vault file": (["-w", "node1", "--vault-password-file", "absent.key"], "absent.key"),
    "extra vars": (["-w", "node1", "-e", "@absent-vars.yml"], "absent-vars.yml"),
    "passed flag": (["-w", "node1", "--", "--frobnicate"], "--frobnicate"),
}


@pytest.mark.parametrize("case", CASES)
def test_bad_input_names_its_cause(project, case):
    work = one_step(project, 3)
    for name, text in FILES.items():
        project.write(name, text)
    arguments, cause = CASES[case]
    result = project.run(*arguments)
    assert (result.status, result.stdout, work.began) == (1, "", {})
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_a_syntax_error_is_shown_once_and_whole(project, cluster, ansible):
    project.inventory(4)
    project.playbook("- hosts: all\n  tasks:\n    - ping:\n     misplaced: true\n")
    result = project.run("-w", "node[1-4]", "--runners", cluster.runners(2))
    assert (result.status, result.stdout) == (1, "")
    assert result.stderr.count("misplaced: true") == 1
    assert "site.yml" in result.stderr


def test_no_usable_runner_says_why_for_each(project, cluster):
    work = one_step(project, 2)
    cluster.add_server("svc1")
    cluster.down("svc2")
    flags = ["--runners", "svc[1-2]", "--playbook-cmd", "/absent/ansible-playbook"]
    result = project.run("-w", "node[1-2]", *flags)
    assert (result.status, work.began) == (1, {})
    for text in ("svc1", "ansible-playbook", "svc2", "refused"):
        assert text in result.stderr
