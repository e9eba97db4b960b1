"""Starts tasks within the batch's forks, waits without polling, and evicts hung hosts."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import os
import signal
import threading
import time
from typing import Any, Callable

from ansible.errors import AnsibleError
from ansible.executor.process.worker import WorkerProcess
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.plugins.strategy import StrategyBase, linear

from ... import processes
from ...link import Link
from .. import compat, detail
from ..accelerators import inline, mitogen
from ..accelerators.crowding import Crowding
from ..accelerators.lessons import Lessons
from ..accelerators.searches import Searches
from ..accelerators.templates import Templates
from ..project import Project
from .callback import Reporter

# A worker outlives its result for a moment, and must not hold up the next one.
SPARE_SLOTS = 16
CROWDED_PAUSE_SECONDS = 0.03


class Halted(BaseException):
    """Unwinds Ansible when the controller wants no more tasks."""


@dataclasses.dataclass
class Running:
    host: Any
    task: Any
    since: float
    worker: Any


def lead_group(original: Any, worker: Any) -> Any:
    """So that what a worker started can be found after its death. Newer versions do it too."""
    os.setpgid(0, 0)
    return original(worker)


class Workers:
    def __init__(
        self, project: Project, link: Link, reporter: Reporter, order: dict[str, Any]
    ) -> None:
        self.project = project
        self.link = link
        self.reporter = reporter
        self.forks: int = order["forks"]
        self.sure_forks: int = order["sure_forks"]  # the others need a core to spare
        self.crowding = Crowding()
        self.timeout: float = project.settings["task_timeout"]
        self.inline = inline.Inline(project) if project.accelerate else None
        self.lessons = Lessons()
        self.wake = threading.Event()  # set whenever something that is waited for may have come
        self.running: dict[str, Running] = {}
        self.results: collections.deque[Any] = collections.deque()
        self.current: Any = None  # the result that the strategy is working on
        self.strategy: Any = None
        self.iterator: Any = None
        self.halted = False
        # What the batch and its flow do around each task.
        self.before_task: Callable[[Any, Any], None] = lambda host, task: None
        self.after_task: Callable[[str], None] = lambda host: None

    def install(self) -> None:
        if self.project.accelerate:
            Templates(self.lessons).install()
            Searches(self.lessons).install()
        compat.around(StrategyBase, "__init__", self.attach)
        compat.around(StrategyBase, "_queue_task", self.queue)
        compat.around(StrategyBase, "_wait_on_pending_results", self.drain)
        compat.around(WorkerProcess, "start", self.fork)
        if not hasattr(WorkerProcess, "_detach"):
            compat.around(WorkerProcess, "run", lead_group)
        # A dead worker costs its host, not the batch.
        setattr(TaskQueueManager, "has_dead_workers", lambda _: False)

    def attach(self, original: Any, strategy: Any, tqm: Any) -> None:
        owner = self

        class Results(collections.deque):  # type: ignore[type-arg]
            def append(self, result: Any) -> None:
                owner.arrive(result)

            def popleft(self) -> Any:
                owner.current = None
                owner.current = super().popleft()
                detail.mark_hidden_stats(compat.data_of(owner.current))
                return owner.current

        if isinstance(strategy, linear.StrategyModule):
            tqm._workers.extend([None] * SPARE_SLOTS)
        mitogen.unpin()
        original(strategy, tqm)
        compat.around(strategy, "run", self.run_play)
        self.strategy = strategy
        self.results = strategy._results = Results()

    def run_play(self, original: Any, iterator: Any, *arguments: Any) -> Any:
        self.iterator = iterator
        try:
            return original(iterator, *arguments)
        except (Halted, AnsibleError):
            # Tasks that have started may end, and are counted.
            self.drain(None, self.strategy, iterator)
            raise

    def arrive(self, result: Any) -> None:
        name = compat.host_of(result).name
        if name not in self.reporter.evicted:
            self.deliver(name, result)

    def deliver(self, name: str, result: Any) -> None:
        self.after_task(name)
        collections.deque.append(self.results, result)
        self.running.pop(name, None)
        self.crowding.note_change()
        self.wake.set()

    def wait_until(self, condition: Callable[[], Any], or_free: bool = False) -> None:
        while True:
            self.wake.clear()
            if condition() or (or_free and self.free() > 0):
                return
            self.link.flush()
            is_held_back = or_free and len(self.running) < self.forks
            self.wake.wait(CROWDED_PAUSE_SECONDS if is_held_back else None)

    def free(self) -> int:
        busy = len(self.running)
        is_held_back = self.sure_forks <= busy < self.forks and self.crowding.is_crowded()
        return 0 if is_held_back else self.forks - busy

    def stop_if_halted(self) -> None:
        if self.halted:
            raise Halted()

    def queue(
        self, original: Any, strategy: Any, host: Any, task: Any, task_vars: Any, play_context: Any
    ) -> None:
        self.wait_until(lambda: self.halted, or_free=True)
        self.before_task(host, task)
        self.stop_if_halted()
        if compat.short_action(task) == "pause":
            self.project.prompts.prepare_pause(host, task)
        result = self.inline and self.inline.run(strategy, host, task, task_vars, play_context)
        if result:
            strategy._pending_results += 1
            self.deliver(host.name, result)
        else:
            original(strategy, host, task, task_vars, play_context)

    def fork(self, original: Any, worker: Any) -> None:
        self.link.flush()
        self.lessons.learn()
        self.crowding.note_change()
        host = worker._host
        self.running[host.name] = Running(host, worker._task, time.monotonic(), worker)
        original(worker)

    def drain(self, _: Any, strategy: Any, iterator: Any) -> list[Any]:
        results = []
        while self.running or self.results:
            self.wait_until(lambda: self.results or not self.running)
            results += strategy._process_pending_results(iterator)
        return results

    def watch(self) -> None:
        """Called now and then from another thread."""
        for entry in list(self.running.values()):
            with contextlib.suppress(ValueError, AssertionError):
                if entry.worker.pid is None:
                    continue
                if entry.worker.exitcode:
                    how = processes.describe_end(entry.worker.exitcode)
                    self.evict(entry, "lost", f"its worker on the runner {how}")
                elif 0 < self.timeout < time.monotonic() - entry.since:
                    self.evict(entry, "timed_out", f"no result within {self.timeout:g} s")

    def evict(self, entry: Running, state: str, reason: str) -> None:
        strategy, name = self.strategy, entry.host.name
        # A worker that died while writing its result would block all the others.
        writing = strategy._final_q._wlock
        if not writing.acquire(timeout=10):
            raise RuntimeError("a worker died while it was sending a result")
        try:
            with strategy._results_lock:
                if self.running.get(name) is not entry:
                    return
                self.reporter.evicted[name] = (state, reason)
            if state == "timed_out":
                processes.send(entry.worker.pid, signal.SIGSTOP)
                processes.kill_descendants(entry.worker.pid)
                processes.send(entry.worker.pid, signal.SIGKILL)
            processes.send(-entry.worker.pid, signal.SIGKILL)
        finally:
            writing.release()
        task = inline.shallow_copy(entry.task)
        task.ignore_unreachable, task.register = False, None
        result = compat.RawResult(entry.host, task, {"unreachable": True, "msg": reason}, {})
        with strategy._results_lock:
            self.deliver(name, result)
