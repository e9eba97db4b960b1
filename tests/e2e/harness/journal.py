"""Writes journals of format 1 as docs/internals/formats.md describes them, for fleets that are too
large or too odd to run."""

import struct
import zlib

KINDS = """run_started notice runner_joined runner_lost attempt_started hosts_adopted attempt_ended
    task_seen task_started task_finished handler_notified host_ended stats_set run_ended""".split()
STATES = "ok changed unmatched failed timed_out lost not_run locked unreachable".split()
OUTCOMES = "ok changed skipped failed rescued ignored unreachable timed_out".split()
RUN = {
    "id": "20260102-030405-000abc",
    "unix_ms": 1767323045000,
    "user": "root",
    "unattended": False,
    "cluster": "",
    "controller": "admin1",
    "pid": 4242,
    "directory": "/srv/ansible",
    "replay": [],
    "summary": "clushible -w @compute site.yml",
    "playbook": "site.yml",
    "commit": "",
    "split": "independent",
    "check": False,
    "fail_on_change": False,
    "skip_locked": False,
    "tolerated_unreachable": 0,
}


def encoded(value):
    """A tuple is a struct."""
    if isinstance(value, int):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + encoded(value >> 7)
    if isinstance(value, list):
        return encoded(len(value)) + b"".join(map(encoded, value))
    if isinstance(value, tuple):
        value = b"".join(map(encoded, value))
    if isinstance(value, str):
        value = value.encode(errors="surrogateescape")
    return encoded(len(value)) + value


class Journal:
    """Events are added at the time `now`, in milliseconds, and sorted by it when saved."""

    def __init__(self, targets, **run):
        self.run = {**RUN, **run}
        self.now = 0
        self._records = []
        self._tasks = self._attempts = 0
        self.add("run_started", *self.run.values(), list(targets))

    def add(self, kind, *fields):
        number = KINDS.index(kind) if isinstance(kind, str) else kind
        payload = encoded(number) + encoded(int(self.now)) + encoded(fields)
        self._records.append((self.now, encoded(payload) + struct.pack("<I", zlib.crc32(payload))))

    def task(self, name, path="site.yml:1", handler=False):
        self.add("task_seen", self._tasks, name, path, "command", "all", handler)
        self._tasks += 1
        return self._tasks - 1

    def attempt(self, runner, hosts):
        self.add("attempt_started", self._attempts, runner, list(hosts))
        self._attempts += 1
        return self._attempts - 1

    def result(self, host, task, outcome, message="", diff="", warnings=(), items=(), took=0):
        self.add("task_started", host, task)
        self.now += took
        items = [(label, OUTCOMES.index(end), text) for label, end, text in items]
        detail = (message, diff, list(warnings), items)
        self.add("task_finished", host, task, OUTCOMES.index(outcome), detail)

    def end(self, host, state, reason=""):
        self.add("host_ended", host, STATES.index(state), reason)

    def save(self, state_dir, ended=True):
        if ended:
            self.now = max(at for at, _ in self._records)
            self.add("run_ended", 0)
        path = state_dir / "runs" / f"{self.run['id']}.journal"
        path.parent.mkdir(parents=True, exist_ok=True)
        records = sorted(self._records, key=lambda record: record[0])
        path.write_bytes(b"clushible journal 1\n" + b"".join(record for _, record in records))
        return path
