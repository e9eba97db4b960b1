"""Unit tests of the Python that runs on runners. They run no playbook."""

import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[2] / "runner"))
