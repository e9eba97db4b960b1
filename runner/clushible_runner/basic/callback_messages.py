"""Messages from the callback to the process that started Ansible. The controller sees none."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..wire.messages import Message


@dataclass
class InternalResult(Message, kind="result", heard=True):
    """A task's result in one of the server's internal playbooks."""

    host: str
    outcome: str
    message: Any


@dataclass
class Beginning(Message, kind="beginning", heard=True):
    """What the server needs before any other playbook, and only Ansible can tell."""

    callback_path: list[str]
    extra_variables: list[str]  # each value of -e as a file's text


@dataclass
class RoundBegan(Message, kind="round", heard=True):
    hosts: list[int]  # empty if Ansible does not say
    is_last_play: bool


@dataclass
class EndedEarly(Message, kind="ended early", heard=True):
    """The playbook ends early: no hosts are left, or the callback stops it for `reason`."""

    reason: str


@dataclass
class Totals(Message, kind="totals", heard=True):
    counters: list[tuple[int, list[int]]]  # by host
    stats: str
