"""The tasks that are under way. Each gives exactly one result, however it ends. No Ansible here.

A host whose task was cancelled or lost is evicted: its later tasks end at once, without running.
"""

from __future__ import annotations

import threading
import time
from typing import Any, Callable, NamedTuple


class Eviction(NamedTuple):
    state: str  # timed_out or lost
    reason: str


class Job:
    def __init__(self, host: str, verdict: Callable[[str], Any]) -> None:
        self.host = host
        self.verdict = verdict  # makes a result from the reason why there is none
        self.since = time.monotonic()
        # Ends the work, and then calls `fail`. Without it, the job cannot be cancelled.
        self.stop: Callable[[], None] | None = None
        self.eviction: Eviction | None = None


class Executor:
    """Any thread may call it. `deliver` gets each host and result, under the executor's lock."""

    def __init__(self, deliver: Callable[[str, Any], None]) -> None:
        self.deliver = deliver
        self.lock = threading.Lock()
        self.running: dict[str, Job] = {}
        self.evicted: dict[str, Eviction] = {}

    def submit(self, job: Job, start: Callable[[Job], None]) -> None:
        """`start` must arrange for `finish` or `fail` to be called, or raise OSError."""
        with self.lock:
            self.running[job.host] = job
            job.eviction = self.evicted.get(job.host)
        if job.eviction:
            return self.fail(job, job.eviction.reason)
        try:
            start(job)
        except OSError as error:
            self.fail(job, f"cannot start a worker on the runner: {error.strerror}")
        except BaseException:
            with self.lock:
                self.running.pop(job.host, None)
            raise

    def finish(self, job: Job, result: Any) -> None:
        """Ignored once the job has been cancelled or has ended."""
        with self.lock:
            if self.running.get(job.host) is job and not job.eviction:
                self.deliver(job.host, result)
                del self.running[job.host]

    def fail(self, job: Job, reason: str) -> None:
        """No result will come. Ignored once the job has ended."""
        with self.lock:
            if self.running.get(job.host) is job:
                eviction = self.evicted[job.host] = job.eviction or Eviction("lost", reason)
                self.deliver(job.host, job.verdict(eviction.reason))
                del self.running[job.host]

    def cancel(self, job: Job, eviction: Eviction) -> None:
        with self.lock:
            if self.running.get(job.host) is not job or job.eviction or not job.stop:
                return
            job.eviction = eviction
        job.stop()

    def cancel_overdue(self, seconds: float) -> None:
        for job in list(self.running.values()):
            if time.monotonic() - job.since > seconds:
                self.cancel(job, Eviction("timed_out", f"no result within {seconds:g} s"))
