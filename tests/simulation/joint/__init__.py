"""The parts of test_joint.py: generated playbooks, batches that run them, and nodes that judge."""

import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[3] / "runner"))
