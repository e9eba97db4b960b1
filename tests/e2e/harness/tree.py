"""Where the tests find the source tree, the built binary and Mitogen."""

import json
import os
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
MITOGEN = Path("/usr/lib/python3/dist-packages/ansible_mitogen")  # for the system's Ansible


def find_binary():
    return Path(os.environ.get("CLUSHIBLE", TOP / "build/clushible")).resolve()


def report_schema():
    return json.loads((TOP / "docs/report.schema.json").read_text())
