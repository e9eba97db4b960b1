"""One attempt in the basic mode: a plain ansible-playbook with a limit, watched from outside."""

from __future__ import annotations

import glob
import json
import math
import os
import re
import threading
import time

from .. import processes
from ..wire import messages
from ..wire.lease import Lease
from ..wire.link import Link
from ..wire.settings import Settings
from . import notes
from .command import PLUGINS, Call
from .outcome import Outcome

WATCH_SECONDS = 0.2
LONGEST_ERROR = 2000


def limit_file(call: Call, names: list[str]) -> str:
    """As patterns that match just that name: a group may have it too, and `!` excludes."""
    assert names, "an empty limit would select every host"
    is_plain = re.compile(r"\w[\w.-]*$").match
    patterns = (name if is_plain(name) else f"~^{re.escape(name)}$" for name in names)
    return "--limit=@" + call.write("limit", "".join(f"{pattern}\n" for pattern in patterns))


def last_error(errors: str) -> str:
    """Only its first paragraph, since the rest of Ansible's output can hold secrets."""
    found = re.findall(r"(?ms)^(?:ERROR! |\[ERROR\]: )(.*?)(?:\n\n|\Z)", errors)
    return str(found[-1][:LONGEST_ERROR]) if found else ""


class Batch:
    def __init__(
        self, settings: Settings, link: Link, order: messages.Start, targets: list[str]
    ) -> None:
        self.settings = settings
        self.link = link
        self.order = order
        self.ids = {targets[host]: host for host in messages.from_ranges(order.limit)}
        self.call = Call(settings)
        self.outcome = Outcome()
        self.granted: list[int] = []
        self.is_answered = threading.Event()
        self.stats = ""

    def listen(self) -> None:
        try:
            for message in self.link.messages():
                if isinstance(message, messages.Grant):
                    self.granted = message.hosts
                elif isinstance(message, messages.Halt):
                    self.call.write("halt", "")
                self.is_answered.set()
        finally:
            processes.die()

    def watch(self) -> None:
        lease = Lease(self.settings.directory)
        while lease.overdue() <= 0:
            time.sleep(WATCH_SECONDS)
        processes.die()

    def hear(self, line: bytes) -> None:
        kind, *values = json.loads(line)
        if kind == messages.TaskStarted.kind:
            self.outcome.start(values[0])
        elif kind == messages.TaskFinished.kind:
            self.outcome.finish(values[0], values[2])
        if kind not in messages.KINDS:
            self.link.lines.append(line.decode())
            return self.link.flush()
        note = messages.decode(line)
        if isinstance(note, notes.RoundBegan):
            self.outcome.begin_round(note)
        elif isinstance(note, notes.BrokeOff):
            self.outcome.broke_off = True
            if note.reason:
                self.link.send(messages.Abort(note.reason))
        elif isinstance(note, notes.Totals):
            self.outcome.counters.update(note.counters)
            self.outcome.is_complete, self.stats = True, note.stats

    def hosts_to_retry(self) -> set[int]:
        names = []
        for path in glob.glob(os.path.join(glob.escape(self.call.directory), "*.retry")):
            with open(path, encoding="utf-8", errors="surrogateescape") as file:
                names += file.read().splitlines()
        return {self.ids[name] for name in names if name in self.ids}

    def play(self, words: list[str], callback_path: list[str]) -> None:
        call, timeout = self.call, math.ceil(self.settings.order.task_timeout)
        variables = {
            "ANSIBLE_CALLBACK_PLUGINS": os.pathsep.join([PLUGINS, *callback_path]),
            "ANSIBLE_RETRY_FILES_ENABLED": "true",
            "ANSIBLE_RETRY_FILES_SAVE_PATH": call.directory,
            **({"ANSIBLE_TASK_TIMEOUT": str(timeout)} if timeout else {}),
        }
        words = [self.settings.order.arguments[0], *words, f"--forks={self.order.sure_forks}"]
        for line in call.run(
            [*words, limit_file(call, list(self.ids))],
            variables,
            hosts=call.write("hosts", json.dumps(self.ids)),
            log=self.settings.log_of(self.order),
            timeout=timeout,
            inquiry=self.settings.order.inquiry,
        ):
            self.hear(line)

    def run(self, words: list[str], callback_path: list[str]) -> None:
        processes.adopt_orphans()
        for work in (self.listen, self.watch):
            threading.Thread(target=work, daemon=True).start()
        self.link.send(messages.Claim(0, len(self.ids), closing=True))
        self.is_answered.wait()
        if len(self.granted) == len(self.ids):
            self.play(words, callback_path)
            if not self.outcome.is_complete:
                processes.kill_descendants(os.getpid())
            if not (self.outcome.is_complete or self.outcome.broke_off):
                error = last_error(self.call.errors) if self.call.status > 0 else ""
                if not error:
                    how = processes.describe_end(self.call.status)
                    return self.link.send(messages.Fault(f"ansible-playbook {how}"))
                self.link.send(messages.Abort(error))
        for done in self.outcome.endings(self.granted, self.hosts_to_retry()):
            self.link.post(done)
        self.link.send(messages.Recap([], [], self.stats))
