"""The --list flags and --syntax-check: a plain ansible-playbook answers them, in every mode."""

from __future__ import annotations

import re
import subprocess
import sys

from .. import processes
from ..wire.link import Link
from ..wire.messages import Parsed, Survey
from ..wire.settings import Settings
from .arguments import limit_file, without_prompts

# Warnings from parsing have already been sent.
HOST_WARNING = re.compile(r"^\[WARNING\]: Could not match .*?(?=^\[|\Z)", re.MULTILINE | re.DOTALL)


def answer(settings: Settings, link: Link, targets: list[str]) -> None:
    """The targets, if there are any, become Ansible's --limit."""
    words = [*settings.command, settings.order.arguments[0], *without_prompts(settings)]
    words += [limit_file(settings.directory, targets)] if targets else []
    done = subprocess.run(
        [*words, *settings.order.inquiry["listing"]],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        sys.exit(done.stderr or f"ansible-playbook {processes.describe_end(done.returncode)}")
    link.send(Parsed([" ".join(text.split()) for text in HOST_WARNING.findall(done.stderr)]))
    link.send(Survey([], 0, 0, listing=done.stdout))
