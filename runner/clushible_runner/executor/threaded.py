"""Runs a task in a thread if its action is Ansible's own and its connection has a fork server.

As with a task that runs inline, the try is abandoned without a trace if it meets anything else
before it has reached out to its node.
"""

from __future__ import annotations

import contextvars
import os
import signal
import subprocess
import threading
import time
from typing import Any, Callable

from ansible.plugins.loader import action_loader, connection_loader, lookup_loader

from .. import processes
from ..project.effects import COMMAND_LOOKUPS
from ..seam import api, tasks
from ..seam.steps import around
from . import threads
from .jobs import Executor, Job
from .threads import Baton, Cancelled, NeedsWorker, TaskThread

# They never sleep, prompt or start a program on the runner.
ACTIONS = "assemble command copy dnf fetch gather_facts normal package raw service shell"
ACTIONS += " template unarchive uri yum"
ACTION_FILES = {os.path.join(api.HOME, f"plugins/action/{name}.py") for name in ACTIONS.split()}
SLOW_LOOKUPS = COMMAND_LOOKUPS | {"password", "random_choice", "url"}
SSH_NAMES = ("ssh", "smart", "ansible.builtin.ssh", "ansible.legacy.ssh")
# A cancelled task that still has the baton then is stuck, as on a stale mount.
STUCK_SECONDS = 3


class Items(tasks.ItemEvents):
    """Loop item events, buffered until the task can no longer be handed to a worker."""

    def __init__(self, thread: TaskThread, send: Callable[[Items], None]) -> None:
        super().__init__()
        self.thread = thread
        self.send = send

    def send_callback(self, method: str, *parts: Any) -> None:
        super().send_callback(method, *parts)
        if self.thread.is_committed and not self.thread.is_cancelled:
            self.send(self)


class Threaded:
    def __init__(self, executor: Executor, baton: Baton, is_pure: Callable[[Any], bool]) -> None:
        self.executor = executor
        self.baton = baton
        self.is_pure = is_pure
        self.refused: set[str] = set()  # tasks that have needed a worker on some host
        self.running: set[TaskThread] = set()
        self.is_served: Callable[[str, Any], bool] = lambda host, variables: False
        self.hang_up: Callable[[str], None] = lambda host: None
        api.PluginLoader.get.wrap(self.load_action, action_loader)
        api.PluginLoader.get.wrap(self.load_lookup, lookup_loader)
        api.PluginLoader.get_with_context.wrap(self.load_connection, connection_loader)
        around(subprocess.Popen, "__init__", threads.start_process)
        os.register_at_fork(after_in_child=self.forget)

    def forget(self) -> None:
        while self.running:
            threads.drop_pipes(self.running.pop())

    def load_action(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        plugin = original(*args, **kwargs)
        if plugin and not kwargs.get("class_only") and tasks.file_of(plugin) not in ACTION_FILES:
            threads.prefer_worker()
        return plugin

    def load_lookup(self, original: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        plugin = original(name, *args, **kwargs)
        if name.rpartition(".")[2] in SLOW_LOOKUPS or not tasks.is_builtin(plugin):
            threads.prefer_worker()
        return plugin

    def load_connection(self, original: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        found = original(name, *args, **kwargs)
        if name not in SSH_NAMES or not tasks.is_builtin(found[0]):
            threads.prefer_worker()
        return found

    def may_try(self, host: Any, task: Any, variables: Any) -> bool:
        return (
            variables.get("ansible_connection", task.connection) in SSH_NAMES
            and api.Task.uuid(task) not in self.refused
            and self.is_served(host.name, variables)
            and not (task.until or task.retries not in (None, 3) or task.async_val or task.timeout)
            and not (task.throttle or (task.delegate_to and (task.loop or task.loop_with)))
            and self.is_pure(task)
        )

    def start(self, job: Job, strategy: Any, host: Any, task: Any, *context: Any) -> bool:
        """False if the task needs a worker. Otherwise it has ended, or waits for its node."""
        variables, play_context = context
        if not self.may_try(host, task, variables):
            return False
        thread, copy = TaskThread(self.baton), tasks.working_copy(task)
        items = Items(thread, lambda items: items.send_to_callbacks(strategy, host, task))
        # Interpreter discovery writes to the facts.
        variables = {**variables, "ansible_facts": dict(variables.get("ansible_facts") or {})}
        early: list[Any] = []

        def work() -> None:
            threads.current.set(thread)
            tasks.enter_thread()
            try:
                result = tasks.execute(strategy, host, copy, variables, play_context, items)
                api.Task.parent.set(copy, api.Task.parent(task))
                if thread.is_committed:
                    self.executor.finish(job, result)
                early.append(result)
            except (NeedsWorker, Cancelled):
                pass
            except BaseException as error:
                if thread.is_committed:
                    self.executor.fail(job, f"its task crashed: {type(error).__name__}")
            finally:
                self.running.discard(thread)
                self.baton.give_up(thread)

        self.running.add(thread)
        job.stop = lambda: self.cancel(job, thread)
        worker = threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True)
        try:
            self.baton.lend(thread, worker)
        except RuntimeError:
            self.running.discard(thread)
        if not (early or thread.is_committed or thread.is_cancelled):
            job.stop = None
            self.refused.add(api.Task.uuid(task))
            return False
        api.Strategy.tqm(strategy).send_callback("v2_runner_on_start", host, task)
        items.send_to_callbacks(strategy, host, task)
        if early:
            self.executor.finish(job, early[0])
        return True

    def cancel(self, job: Job, thread: TaskThread) -> None:
        thread.is_cancelled = True
        self.hang_up(job.host)
        for process in thread.processes:
            if process.returncode is None:
                processes.kill_descendants(process.pid)
                processes.send(process.pid, signal.SIGKILL)
        deadline = time.monotonic() + STUCK_SECONDS
        while self.baton.holder is thread and time.monotonic() < deadline:
            time.sleep(0.01)
        self.baton.give_up(thread)
        self.executor.fail(job, "it was cancelled")
