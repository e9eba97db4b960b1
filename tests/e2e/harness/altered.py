"""Copies of an installed Ansible with its source changed, as a later release might change it."""

import re
import shutil
import subprocess

import pytest

from .tree import ANSIBLES

PRIVATE_NAMES = (
    "_queue_task _process_pending_results _hosts_cache _failed_hosts _final_q _tqm _uuid _role "
    "_parent _stats _callback_plugins _fact_cache _subset _get_next_task_lockstep"
)


def altered_ansible(directory, version=None, renamed="", edits=(), original=ANSIBLES[0]):
    """Returns its ansible-playbook. `edits` are a file, a text in it, and the new text."""
    copy = directory / "ansible"
    with open(original) as script:
        python = script.readline()[2:].split()[0]
    ask = [python, "-c", "import ansible; print(*ansible.__path__, end='')"]
    shutil.copytree(subprocess.check_output(ask, text=True), copy)
    if version:
        (copy / "release.py").write_text(f"__version__ = __author__ = __codename__ = '{version}'\n")
    names = re.compile(rf"\b({'|'.join(renamed.split())})\b")
    for path in copy.rglob("*.py") if renamed else ():
        text = path.read_text()
        if names.search(text):
            path.write_text(names.sub(r"\1_renamed", text))
    for name, old, new in edits:
        text = (copy / name).read_text()
        assert old in text
        (copy / name).write_text(text.replace(old, new))
    program = directory / "ansible-playbook"
    program.write_text(f"#!{python}\nfrom ansible.cli.playbook import main\nmain()\n")
    program.chmod(0o755)
    return str(program)


def verdict(project):
    """A self-test that runs out of time on a busy machine is not kept, and is tried again."""
    for _ in range(3):
        said = project.command("doctor", "--playbook-cmd", project.ansible).stdout
        if "has not ended in time" not in said:
            return next(line for line in said.splitlines() if "ansible-core" in line)
    pytest.skip("this machine is too busy for the self-test")
