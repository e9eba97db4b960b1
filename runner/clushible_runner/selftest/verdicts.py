"""The self-test's verdict on an installation, which is kept beside the runner's logs."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import pathlib
import sys

import jinja2

from .. import scratch
from ..file_lock import locked
from ..seam import check
from ..wire.settings import Settings
from .trial import ON_TRIAL, Outcome, Trial

PASSED = "it has passed the self-test"


def name_of_installation() -> str:
    """It changes with Ansible's code, with what that runs on, and with our own code."""
    ours = check.digest_of(os.path.dirname(os.path.dirname(__file__)))
    parts = check.installed(), sys.version, jinja2.__version__, ours
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def load(path: pathlib.Path) -> Outcome | None:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return Outcome(**json.loads(path.read_text()))
    return None


def save(path: pathlib.Path, outcome: Outcome) -> None:
    with contextlib.suppress(OSError):
        path.write_text(json.dumps(vars(outcome)))


def decide(directory: str, most: check.Verdict) -> tuple[str, str]:
    """The mode and the reason for it. `most` is what the table allows."""
    logs = pathlib.Path(Settings.load(directory).logs or directory)
    if (logs / ON_TRIAL).exists():
        return most.mode, most.reason
    path = logs / "self-test" / name_of_installation()
    if not (outcome := load(path)):
        path.parent.mkdir(0o700, exist_ok=True)
        with locked(path.with_name("lock")):  # runs that begin together need only one
            if not (outcome := load(path)):
                outcome = Trial(directory).run(most.mode)
                if outcome.is_final:
                    save(path, outcome)
    if outcome.leaks:
        pathlib.Path(directory, scratch.LEAKS).touch()
    return outcome.mode, outcome.reason or most.reason or PASSED
