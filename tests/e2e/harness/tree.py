"""Where the tests find the source tree, the built binary, Ansible and Mitogen."""

import json
import os
import shutil
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
MITOGEN = Path("/usr/lib/python3/dist-packages/ansible_mitogen")  # for the system's Ansible
ANSIBLES = [
    shutil.which("ansible-playbook", path="/usr/bin:/bin"),
    *filter(None, os.environ.get("CLUSHIBLE_TEST_ANSIBLES", "").split(":")),
]


def name_of(ansible):
    return Path(ansible).parents[1].name


def find_binary():
    return Path(os.environ.get("CLUSHIBLE", TOP / "build/clushible")).resolve()


def report_schema():
    return json.loads((TOP / "docs/report.schema.json").read_text())
