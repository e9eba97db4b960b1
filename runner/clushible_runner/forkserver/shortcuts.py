"""Chooses where a module runs: in the resident, or in a fork of its own."""

import sys

from . import apt_answer, child, dnf_answer
from .resident import Resident, is_calm

if False:
    from typing import Any, Dict, Optional, Tuple

    from .channel import Channel, Header
    from .modules import Modules

ANSWERS = {"ansible.modules.apt": apt_answer.take_over, "ansible.modules.dnf": dnf_answer.take_over}
OLDEST_PYTHON = (3, 6)


class Shortcuts(object):
    def __init__(self, modules, runner):
        # type: (Modules, Channel) -> None
        self.modules = modules
        self.runner = runner
        self.resident = None  # type: Optional[Resident]
        self.notes = {}  # type: Dict[str, Any]

    def dismiss(self):
        # type: () -> None
        if self.resident:
            self.resident.close()
        self.resident = None

    def run(self, header, arguments):
        # type: (Header, bytes) -> Tuple[int, bytes, bytes, str]
        """The status, the outputs, and the shortcut that has led to a calm result."""
        if sys.version_info < OLDEST_PYTHON or header["payload"] in self.modules.overriding:
            header["shortcut"] = ""
        hopes = {}  # type: Dict[str, Any]
        if header["shortcut"] == "resident":
            reply, output, errors = self.ask_resident(header, arguments)
            assert self.resident
            if reply and reply["op"] == "done":
                self.notes = reply["notes"]
                way = "answer" if header["name"] in ANSWERS else "resident"
                return reply["status"], output, errors, way
            status = self.resident.child.status
            self.dismiss()
            if not reply and header["name"] not in ANSWERS:
                return status or 0, output, errors, ""
            hopes, header["shortcut"] = reply["hopes"] if reply else {}, ""
        if not header.get("compares"):  # the node has one fork's memory to give, not two
            self.dismiss()
        self.modules.choose(header["payload"])
        status, output, errors = child.run(
            lambda: self.modules.run(header, arguments), header["terminal"], self.runner
        )
        if (hopes or header["shortcut"] == "fork") and is_calm(status, output):
            self.notes.update(hopes)
            return status, output, errors, "" if hopes else "fork"
        return status, output, errors, ""

    def ask_resident(self, header, arguments):
        # type: (Header, bytes) -> Tuple[Optional[Header], bytes, bytes]
        if self.resident and not self.resident.suits(header):
            self.dismiss()
        self.modules.importer.choose(header["payload"])
        self.resident = self.resident or Resident(self.modules, header, ANSWERS)
        try:
            return self.resident.ask(dict(header, notes=self.notes), arguments, self.runner)
        except BaseException:
            self.resident.child.hang_up()
            raise
