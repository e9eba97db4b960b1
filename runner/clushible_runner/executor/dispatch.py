"""Puts the executor under Ansible's strategy: it keeps to the batch's forks, and never polls."""

from __future__ import annotations

import collections
import functools
import queue
import threading
import time
from typing import Any, Callable

from ansible.errors import AnsibleError

from ..seam import api, results, tasks
from ..wire.messages import Start
from .crowding import Crowding
from .forked import Workers
from .inline import Inline
from .jobs import Executor, Job
from .threaded import Threaded
from .threads import Baton

# A worker outlives its result for a moment, and must not hold up the next one.
SPARE_SLOTS = 16
CROWDED_PAUSE_SECONDS = 0.03
# Between tries to fork, when no task of this batch is left to make room.
FORK_PAUSES = (0.1, 0.4, 1.5, 4)


class Halted(BaseException):
    """Unwinds Ansible when the controller wants no more tasks."""


class Dispatcher:
    def __init__(self, tqm: Any, order: Start, inline: Inline | None) -> None:
        self.forks = order.forks
        self.sure_forks = order.sure_forks
        self.crowding = Crowding()
        self.executor = Executor(self.deliver)
        self.workers = Workers(self.executor, tqm)
        self.inline = inline
        self.baton = Baton()
        self.threaded = Threaded(self.executor, self.baton, inline.is_pure) if inline else None
        self.wake = threading.Event()  # set whenever something that is waited for may have come
        self.results: collections.deque[Any] = collections.deque()
        self.current: Any = None  # the result that the strategy is working on
        self.strategy: Any = None
        self.iterator: Any = None
        self.halted = False
        self.before_wait: list[Callable[[], None]] = []
        self.before_fork: list[Callable[[], None]] = []
        self.before_task: list[Callable[[Any, Any], None]] = []
        self.after_task: list[Callable[[str, Any], None]] = []  # on any thread

    def install(self) -> None:
        api.Strategy.init.wrap(self.attach)
        api.Strategy.queue_task.wrap(self.submit)
        api.Strategy.wait_on_pending_results.replace(lambda *_: self.drain())

    def attach(self, original: Any, strategy: Any, tqm: Any) -> None:
        owner = self

        class Results(collections.deque):  # type: ignore[type-arg]
            def append(self, result: Any) -> None:
                owner.workers.take(result)

            def popleft(self) -> Any:
                owner.current = None
                owner.current = super().popleft()
                return owner.current

        class Calls(queue.Queue):  # type: ignore[type-arg]
            def put(self, *args: Any, **kwargs: Any) -> None:
                super().put(*args, **kwargs)
                owner.wake.set()

        if isinstance(strategy, api.Linear.itself):
            api.TaskQueue.workers(tqm).extend([None] * SPARE_SLOTS)
        else:
            api.Strategy.process_pending_results.wrap(self.let_threads_run, strategy)
        original(strategy, tqm)
        api.Linear.run.wrap(self.run_play, strategy)
        self.strategy, self.results = strategy, Results()
        api.Strategy.results.set(strategy, self.results)
        if results.IS_UNIFIED:
            api.Strategy.rpc_queue.set(strategy, Calls())

    def let_threads_run(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """Strategies other than linear poll and never block, so threads get their turn here."""
        with self.baton.given_up(self.baton):
            pass
        return original(*args, **kwargs)

    def run_play(self, original: Any, iterator: Any, *arguments: Any) -> Any:
        self.iterator = iterator
        try:
            return original(iterator, *arguments)
        except (Halted, AnsibleError):
            # Tasks that have started may end, and are counted.
            self.drain()
            raise

    def deliver(self, host: str, result: Any) -> None:
        for listener in self.after_task:
            listener(host, result)
        collections.deque.append(self.results, result)
        self.crowding.note_change()
        self.wake.set()

    def wait_until(self, condition: Callable[[], Any], or_free: bool = False) -> None:
        while True:
            self.wake.clear()
            if results.IS_UNIFIED and self.strategy:
                api.Strategy.process_rpc_queue(self.strategy)
            with self.executor.lock:
                if condition() or (or_free and self.free() > 0):
                    return
            for listener in self.before_wait:
                listener()
            is_held_back = or_free and len(self.executor.running) < self.forks
            with self.baton.given_up(self.baton):
                self.wake.wait(CROWDED_PAUSE_SECONDS if is_held_back else None)

    def free(self) -> int:
        busy = len(self.executor.running)
        is_held_back = self.sure_forks <= busy < self.forks and self.crowding.is_crowded()
        return 0 if is_held_back else self.forks - busy

    def stop_if_halted(self) -> None:
        if self.halted:
            raise Halted()

    def submit(
        self, original: Any, strategy: Any, host: Any, task: Any, task_vars: Any, play_context: Any
    ) -> None:
        context = task_vars, play_context
        self.wait_until(lambda: self.halted, or_free=True)
        for listener in self.before_task:
            listener(host, task)
        self.stop_if_halted()
        has_worker = False

        def start(job: Job) -> None:
            nonlocal has_worker
            inline, threaded = self.inline, self.threaded
            may_connect = threaded and inline and not inline.is_local_action(task)
            if threaded and may_connect and threaded.start(job, strategy, host, task, *context):
                return
            if result := inline and inline.run(strategy, host, task, *context):
                self.executor.finish(job, result)
            else:
                self.fork(job, functools.partial(original, strategy, host, task, *context))
                has_worker = True

        job = Job(host.name, lambda why: results.unreachable(host, tasks.shallow_copy(task), why))
        self.executor.submit(job, start)
        if not has_worker:
            tasks.expect_result(strategy, host, task, *context)

    def fork(self, job: Job, queue_task: Callable[[], None]) -> None:
        """If the runner has no room for a process, the batch goes on with fewer forks."""
        pauses = list(FORK_PAUSES)
        while True:
            for listener in self.before_fork:
                listener()
            self.crowding.note_change()
            job.since, busy = time.monotonic(), len(self.executor.running)
            try:
                return self.workers.start(job, queue_task)
            except OSError:
                if busy > 1:
                    self.forks = busy - 1
                    self.wait_until(lambda: len(self.executor.running) < busy)
                elif pauses:
                    time.sleep(pauses.pop(0))
                else:
                    raise

    def process_results(self) -> list[Any]:
        return list(api.Strategy.process_pending_results(self.strategy, self.iterator))

    def drain(self) -> list[Any]:
        done = []
        while self.executor.running or self.results:
            self.wait_until(lambda: self.results or not self.executor.running)
            done += self.process_results()
        return done
