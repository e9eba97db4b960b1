"""One attempt in the basic mode: runs `ansible-playbook --limit`, and follows its events."""

from __future__ import annotations

import glob
import json
import math
import os
import re
import threading
import time

from .. import processes
from ..plain.arguments import limit_file
from ..wire import messages
from ..wire.lease import Lease
from ..wire.link import Link
from ..wire.settings import Settings
from .callback_messages import EndedEarly, RoundBegan, Totals
from .command import PLUGINS, Call
from .outcome import Outcome

LEASE_POLL_SECONDS = 0.2
MAX_ERROR_LENGTH = 2000


def last_error(errors: str) -> str:
    """The first paragraph of Ansible's last error. The rest of its output can hold secrets."""
    found = re.findall(r"(?ms)^(?:ERROR! |\[ERROR\]: )(.*?)(?:\n\n|\Z)", errors)
    return str(found[-1][:MAX_ERROR_LENGTH]) if found else ""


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

    def follow_controller(self) -> None:
        try:
            for message in self.link.messages():
                if isinstance(message, messages.Grant):
                    self.granted = message.hosts
                elif isinstance(message, messages.Halt):
                    self.call.write("halt", "")
                self.is_answered.set()
        finally:
            processes.die()

    def watch_lease(self) -> None:
        lease = Lease(self.settings.directory)
        while lease.overdue() <= 0:
            time.sleep(LEASE_POLL_SECONDS)
        processes.die()

    def on_callback_line(self, line: bytes) -> None:
        kind, *values = json.loads(line)
        if kind == messages.TaskStarted.kind:
            self.outcome.start(values[0])
        elif kind == messages.TaskFinished.kind:
            self.outcome.finish(values[0], values[2])
        if kind not in messages.KINDS:
            self.link.lines.append(line.decode())
            return self.link.flush()
        message = messages.decode(line)
        if isinstance(message, RoundBegan):
            self.outcome.begin_round(message)
        elif isinstance(message, EndedEarly):
            self.outcome.ended_early = True
            if message.reason:
                self.link.send(messages.Abort(message.reason))
        elif isinstance(message, Totals):
            self.outcome.counters.update(message.counters)
            self.outcome.reached_recap, self.stats = True, message.stats

    def hosts_to_retry(self) -> set[int]:
        names = []
        for path in glob.glob(os.path.join(glob.escape(self.call.directory), "*.retry")):
            with open(path, encoding="utf-8", errors="surrogateescape") as file:
                names += file.read().splitlines()
        return {self.ids[name] for name in names if name in self.ids}

    def run_playbook(self, words: list[str], callback_path: list[str]) -> None:
        call, timeout = self.call, math.ceil(self.settings.order.task_timeout)
        variables = {
            "ANSIBLE_CALLBACK_PLUGINS": os.pathsep.join([PLUGINS, *callback_path]),
            "ANSIBLE_RETRY_FILES_ENABLED": "true",
            "ANSIBLE_RETRY_FILES_SAVE_PATH": call.directory,
            **({"ANSIBLE_TASK_TIMEOUT": str(timeout)} if timeout else {}),
        }
        words = [self.settings.order.arguments[0], *words, f"--forks={self.order.sure_forks}"]
        for line in call.run(
            [*words, limit_file(call.directory, list(self.ids))],
            variables,
            hosts=call.write("hosts", json.dumps(self.ids)),
            log=self.settings.log_of(self.order),
            timeout=timeout,
            inquiry=self.settings.order.inquiry,
        ):
            self.on_callback_line(line)

    def run(self, words: list[str], callback_path: list[str]) -> None:
        processes.adopt_orphans()
        for work in (self.follow_controller, self.watch_lease):
            threading.Thread(target=work, daemon=True).start()
        self.link.send(messages.Claim(0, len(self.ids), closing=True))
        self.is_answered.wait()
        if len(self.granted) == len(self.ids):
            self.run_playbook(words, callback_path)
            if not self.outcome.reached_recap:
                processes.kill_descendants(os.getpid())
            if not (self.outcome.reached_recap or self.outcome.ended_early):
                error = last_error(self.call.errors) if self.call.status > 0 else ""
                if not error:
                    how = processes.describe_end(self.call.status)
                    return self.link.send(messages.Fault(f"ansible-playbook {how}"))
                self.link.send(messages.Abort(error))
        for done in self.outcome.endings(self.granted, self.hosts_to_retry()):
            self.link.post(done)
        self.link.send(messages.Recap([], [], self.stats))
