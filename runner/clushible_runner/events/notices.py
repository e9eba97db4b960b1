"""Ansible's own warnings and errors: those that it prints, and that are part of no result."""

from __future__ import annotations

import os
import re
from typing import Callable

from ..redaction import SECRETS
from ..seam import taps
from .text import text_of, without_scratch

MOST_NOTICES = 100
COLOUR = re.compile(r"\x1b\[[\d;]*m")
ADDRESS = re.compile(r" at 0x[0-9a-f]+>")  # of a Python object, which differs between batches
NOTICE = re.compile(r"\s*(\[(WARNING|DEPRECATION WARNING|ERROR)\]|ERROR!)")
HIDDEN = "a warning or error is hidden, since it is under no_log or holds a secret"


def cleaned(text: str) -> str:
    masked = SECRETS.mask(text)
    if not NOTICE.match(masked) or SECRETS.are_wrapped_in(masked):
        return HIDDEN
    return without_scratch(text_of(ADDRESS.sub(">", " ".join(masked.split()))))


class Notices:
    """Workers print through the process that forked them, so only that one passes them on."""

    def __init__(self) -> None:
        self.known: set[str] = set()
        self.waiting: list[str] = []
        self.tell: Callable[[str], None] = self.waiting.append
        self.owner = os.getpid()

    def install(self) -> None:
        for text in taps.tap_display(self.hear):
            self.add(text)

    def add(self, text: str) -> None:
        text = cleaned(text)
        if text not in self.known and len(self.known) < MOST_NOTICES:
            self.known.add(text)
            self.tell(text)

    def hear(self, text: str) -> str:
        bare = COLOUR.sub("", text) if "\x1b" in text else text
        if not NOTICE.match(bare) or taps.is_printing_result():
            return text
        if taps.is_giving_up():
            return SECRETS.mask(text)  # it is read from standard error
        if taps.is_under_no_log():
            SECRETS.learn([bare])
        if os.getpid() == self.owner:
            self.add(bare)
        return text

    def take(self) -> list[str]:
        taken = self.waiting.copy()
        self.waiting.clear()
        return taken

    def pass_to(self, tell: Callable[[str], None]) -> None:
        """Sends the queued notices to `tell`, and all later ones of this process."""
        self.tell, self.owner = tell, os.getpid()
        for text in self.take():
            tell(text)


NOTICES = Notices()


def start_listening(directory: str) -> None:
    """As early as can be, since what is decrypted or printed before is missed."""
    SECRETS.share(directory)
    taps.tap_vault()
    NOTICES.install()
