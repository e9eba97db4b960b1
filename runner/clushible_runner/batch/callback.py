"""The reporter as the full mode has it: it also knows rescues, evictions and how a host ended."""

from __future__ import annotations

from typing import Any, Callable, Mapping

from ansible import constants

from ..events import detail
from ..events.names import written_name
from ..events.reporter import COUNTERS, Reporter
from ..executor.jobs import Eviction
from ..seam import api
from ..seam.callbacks import data_of, host_of, task_of
from ..wire.link import Link
from ..wire.messages import Aside, Done


class BatchReporter(Reporter):
    def __init__(
        self,
        link: Link,
        ids: dict[str, int],
        log: str,
        inquiry: dict[str, Any],
        tqm: Any,
        evicted: Mapping[str, Eviction],
    ) -> None:
        super().__init__(link, ids, log, inquiry)
        self.tqm = tqm
        self.stats = api.TaskQueue.stats(tqm)
        self.evicted = evicted
        self.rescued: dict[str, int] = {}
        self.evictions_counted: dict[str, int] = {}  # by Ansible, as unreachable
        self.last_eviction: dict[str, Eviction] = {}
        self.after_success: list[Callable[[Any, Any], None]] = []  # or a skip; host and task
        self.after_timeout: list[Callable[[Any], None]] = []
        self.bystanders: set[str] = set()
        self.finished: set[str] = set()
        self.after_host: list[Callable[[str], None]] = []
        self.queued: tuple[Any, Any, Any] = (None, None, None)
        self.has_site_callback = False  # any other than Ansible's default

    def install(self, accelerate: bool, is_streamed: bool) -> None:
        self.tqm.load_callbacks()
        plugins = api.TaskQueue.callback_plugins(self.tqm)
        loaded = list(plugins)
        if api.RELEASE >= (2, 19):
            api.Callback.init_callback_methods(self)
        else:
            loaded.append(api.TaskQueue.stdout_callback(self.tqm))
        is_unread = is_streamed or (accelerate and not constants.DEFAULT_LOG_PATH)
        for plugin in loaded:
            if type(plugin).__module__ != "ansible.plugins.callback.default":
                self.has_site_callback = True
            elif is_unread and not self.inquiry["raw"]:
                plugin.disabled = True  # all that it does is print, and nobody reads that
        api.PluginLoader.load_name.set(self, self.CALLBACK_NAME)
        plugins.append(self)
        api.Strategy.queue_task.wrap(self.keep_variables)

    def keep_variables(
        self, original: Any, strategy: Any, host: Any, task: Any, task_vars: Any, play_context: Any
    ) -> Any:
        """Saves the variables of the task being queued, so that `variables` needs no get_vars."""
        self.queued = host, task, task_vars
        return original(strategy, host, task, task_vars, play_context)

    def variables(self, host: Any, task: Any) -> Any:
        is_queued = self.queued[0] is host and self.queued[1] is task
        return self.queued[2] if is_queued else super().variables(host, task)

    def identity(self, task: Any) -> Any:
        return api.Task.uuid(task)

    def was_rescued(self, host: Any, task: Any) -> bool:
        before = self.rescued.get(host.name, 0)
        self.rescued[host.name] = self.stats.rescued.get(host.name, 0)
        return self.rescued[host.name] > before

    def finish(self, result: Any, outcome: str, failed: bool = False) -> None:
        """The controller drops a bystander's results, so its trouble is told beside them."""
        host, task = host_of(result).name, task_of(result)
        super().finish(result, outcome, failed)
        if host in self.bystanders and outcome in ("failed", "unreachable", "timed_out"):
            why = detail.message_of(data_of(result), True, None, task)
            self.link.post(
                Aside(f"{host}, which is only read: {outcome} [{written_name(task)}]: {why}")
            )

    def v2_runner_on_unreachable(self, result: Any) -> None:
        host = host_of(result).name
        if host not in self.evicted:
            return super().v2_runner_on_unreachable(result)
        self.evictions_counted[host] = self.evictions_counted.get(host, 0) + 1
        eviction = self.evicted[host]
        if eviction is self.last_eviction.get(host):
            return
        self.last_eviction[host] = eviction
        if eviction.state == "lost":
            # At once, since other batches must not take it for a dead node.
            return self.end_host(host, "lost")
        self.finish(result, "timed_out", failed=True)
        for listener in self.after_timeout:
            listener(host_of(result))

    def note_success(self, result: Any) -> None:
        for listener in self.after_success:
            listener(host_of(result), task_of(result))

    def v2_runner_on_ok(self, result: Any) -> None:
        self.note_success(result)
        super().v2_runner_on_ok(result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self.note_success(result)
        super().v2_runner_on_skipped(result)

    def end_host(self, host: str, ending: str) -> None:
        if host not in self.finished:
            self.finished.add(host)
            for listener in self.after_host:
                listener(host)
            recap = self.stats.summarize(host)
            recap["unreachable"] -= self.evictions_counted.get(host, 0)
            ending = "recovered" if ending == "finished" and recap["failures"] else ending
            ending, reason = self.evicted.get(host, (ending, ""))
            self.link.post(Done(self.ids[host], ending, reason, [recap[n] for n in COUNTERS]))
