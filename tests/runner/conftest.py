"""Unit tests of the Python that runs on runners. They need no Ansible."""

import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[2] / "runner"))
