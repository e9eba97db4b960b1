"""These use the fixtures of the end-to-end tests."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from e2e.conftest import binary, cluster, project, verdicts  # noqa: E402, F401
