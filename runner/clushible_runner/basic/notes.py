"""What the callback tells the process that started Ansible, beside the controller's events."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..wire.messages import Message


@dataclass
class Recorded(Message, kind="recorded", heard=True):
    """A result of one of our own playbooks."""

    host: str
    outcome: str
    message: Any


@dataclass
class CallbackPath(Message, kind="path", heard=True):
    directories: list[str]


@dataclass
class RoundBegan(Message, kind="round", heard=True):
    hosts: list[int]  # empty if Ansible does not say
    is_last_play: bool


@dataclass
class BrokeOff(Message, kind="broke off", heard=True):
    """Ansible has no hosts left to go on with, or the callback ends it for this reason."""

    reason: str


@dataclass
class Totals(Message, kind="totals", heard=True):
    counters: list[tuple[int, list[int]]]  # by host
    stats: str
