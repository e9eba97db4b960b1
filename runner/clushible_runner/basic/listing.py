"""The --list flags and --syntax-check: a plain ansible-playbook answers them, in every mode."""

from __future__ import annotations

import subprocess
import sys

from .. import processes
from ..wire.messages import Survey
from ..wire.settings import Settings
from .batch import limit_file
from .command import Call, without_prompts


def answer(settings: Settings, targets: list[str]) -> Survey:
    """The targets, if there are any, become Ansible's --limit."""
    words = [*settings.command, settings.order.arguments[0], *without_prompts(settings)]
    words += [limit_file(Call(settings), targets)] if targets else []
    done = subprocess.run(
        [*words, *settings.order.inquiry["listing"]],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        sys.exit(done.stderr or f"ansible-playbook {processes.describe_end(done.returncode)}")
    return Survey([], 0, 0, listing=done.stdout)
