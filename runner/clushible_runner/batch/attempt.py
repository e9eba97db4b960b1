"""One attempt at a batch: Ansible's own playbook executor, in a fork of the zygote."""

from __future__ import annotations

import collections
import os
import threading
import time
import traceback
from typing import Any, Callable

from ansible import constants
from ansible.errors import AnsibleError

from .. import processes
from ..accelerators import tuning
from ..events import detail
from ..events.text import text_of
from ..executor import aborts
from ..executor.dispatch import Dispatcher, Halted
from ..executor.inline import Inline
from ..localhost import hooks
from ..localhost.comparisons import Comparisons
from ..localhost.home import Home
from ..project import temporary
from ..project.project import Project
from ..seam import api, replay, results
from ..seam.callbacks import short_action
from ..seam.steps import around
from ..survey.hazards import Findings
from ..targets.service import Targets
from ..wire import messages
from ..wire.link import Link
from ..wire.messages import from_ranges, to_ranges
from .bystanders import Bystanders
from .callback import BatchReporter
from .cleanup import Cleanup
from .driver import Parts
from .effects import Effects
from .fence import Fence
from .hosts import Hosts
from .hostvars import RemoteVariables
from .meetings import Meetings
from .once import Once
from .owed import Owed, OwedHandlers
from .progress import Progress, last_plays
from .recorder import Recorder
from .rounds import Rounds
from .shared import SharedValues

WATCH_SECONDS = 0.2


class Batch:
    def __init__(
        self, project: Project, findings: Findings, link: Link, order: messages.Start
    ) -> None:
        self.project = project
        self.link = link
        self.fence = Fence(project.directory)
        self.hosts = hosts = Hosts(project)
        self.limit = hosts.names_of(from_ranges(order.limit))
        self.grants: collections.deque[messages.Grant] = collections.deque()
        os.register_at_fork(after_in_child=link.abandon)

        options = api.Variables.options_vars(project.variables)
        options["ansible_limit"] = project.limit_to(self.limit)
        if not options["ansible_limit"]:
            del options["ansible_limit"]
        if forks := project.order.inquiry["forks"]:
            options["ansible_forks"] = forks
        if order.stream:
            replay.leave_callbacks_out(keeps_output=project.order.inquiry["raw"])
        if not project.accelerate:
            own = os.path.join(constants.DEFAULT_LOCAL_TMP, str(order.attempt))
            temporary.use_temporary_directory(own)
        temporary.keep_sockets_in(project.directory)
        project.prompts.scope = "first play"
        self.playbook_executor = api.PlaybookExecutor.itself(**project.arguments)
        self.tqm = tqm = api.PlaybookExecutor.tqm(self.playbook_executor)
        api.TaskQueue.forks.set(tqm, order.forks)

        inline = Inline(findings.words) if project.accelerate else None
        self.dispatcher = dispatcher = Dispatcher(tqm, order, inline)
        log = project.settings.log_of(order)
        self.reporter = BatchReporter(
            link, hosts.ids, log, project.order.inquiry, tqm, dispatcher.executor.evicted
        )
        self.progress = Progress(project, hosts.admit)
        self.targets = None
        if project.accelerate:
            files = findings.files if order.split == "exact" else {}
            self.targets = Targets(
                dispatcher, project.settings, files, hosts.is_alone, self.remark, self.fence.check
            )
        self.home = Home(project, order, findings.writes_locally, findings.names_localhost)
        self.comparisons = Comparisons(self.home, order)
        self.last_plays = last_plays(project, findings)
        self.cleanup = cleanup = Cleanup(tqm, dispatcher)
        self.owed = OwedHandlers(dispatcher, self.reporter, cleanup)
        self.bystanders = Bystanders(project, findings, hosts, dispatcher, order)
        self.once = Once(self.bystanders, self.progress, self.home, order.remembers)
        is_read = any(tie.stops == "never" for tie in findings.reading.ties)
        self.shared = SharedValues(self.bystanders) if is_read else None
        self.reporter.bystanders = self.bystanders.names
        if self.targets:
            self.targets.nodes.only_read = self.bystanders.names - self.bystanders.leaders
        self.rounds = None
        if order.split not in ("independent", "none"):
            effects = Effects(project, tqm, hosts, dispatcher, order.attempt)
            remote = RemoteVariables(project, findings.reach, hosts, dispatcher, order)
            meetings = Meetings(link, tqm, hosts, dispatcher, effects, remote, cleanup)
            parts = Parts(
                project,
                findings,
                link,
                hosts,
                dispatcher,
                self.reporter,
                meetings,
                self.grants,
                cleanup,
                self.targets.sharing if self.targets else None,
            )
            self.rounds = Rounds(parts, self.progress, order)
        self.recorder = None
        if order.stream:
            self.recorder = Recorder(
                self.progress, self.rounds, hosts, self.bystanders, link, order
            )

    def install(self) -> None:
        dispatcher = self.dispatcher
        dispatcher.install()
        aborts.install()
        dispatcher.before_wait.append(self.link.flush)
        dispatcher.before_fork += [self.link.flush, self.fence.check]
        dispatcher.before_task.append(self.before_task)
        dispatcher.after_task.append(self.after_task)
        forget_variables = tuning.tune_batch(self.project, dispatcher)
        api.Strategy.execute_meta.wrap(self.meta)
        self.fence.install()
        self.cleanup.install()
        self.owed.install()
        self.reporter.after_timeout.append(self.cleanup.take_timeout)
        api.TaskQueue.run.wrap(self.run_round)
        if self.rounds:
            self.rounds.parts.meetings.remote.on_change = forget_variables
            self.rounds.install()
        hooks.install(self.home)
        self.progress.install()
        api.TaskQueue.run.wrap(self.cleanup.stop_between_rounds)
        if self.targets:
            self.reporter.after_host.append(self.targets.end_host)
            self.targets.after_reboot.append(self.report_reboot)
            self.progress.after_serial_batch.append(self.targets.finish_all)
            if self.rounds:
                self.rounds.parts.meetings.before_run_once.append(self.targets.pool.doubt_all)
        if api.Strategy.add_notification.value:
            around(api.Iterator.itself, api.Strategy.add_notification.name, self.notify)
        if self.bystanders.names:
            self.bystanders.install()
        if self.shared:
            self.once.install()
        self.reporter.install(self.project.accelerate, is_streamed=bool(self.recorder))
        if self.recorder:
            self.recorder.install(self.tqm)

    def run_round(self, original: Any, tqm: Any, play: Any) -> Any:
        """Reports hosts as finished after their last play, so a later runner loss spares them."""
        try:
            result = original(tqm, play)
        finally:
            self.cleanup.end_round()
        if self.targets:
            self.targets.pool.doubt_all()
        if result & tqm.RUN_FAILED_BREAK_PLAY or (self.rounds and self.rounds.is_broken):
            return result
        troubled = {*api.TaskQueue.failed_hosts(tqm), *api.TaskQueue.unreachable_hosts(tqm)}
        for host in set(self.progress.rounds[0]) - troubled - self.cleanup.cut_short:
            if host in self.hosts.own and self.last_plays.get(host) == self.progress.play_number:
                self.reporter.end_host(host, "finished")
        return result

    def notify(self, original: Any, iterator: Any, host: str, notification: str) -> None:
        """Newer releases tell callbacks of a notification only when the handlers are flushed."""
        original(iterator, host, notification)
        strategy = self.dispatcher.strategy
        for handler in strategy.search_handlers_by_notification(notification, iterator):
            self.reporter.v2_playbook_on_notify(handler, self.project.inventory.get_host(host))

    def meta(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """`clear_host_errors` brings back no host whose task may still be running on it."""
        done = original(*args, **kwargs)
        for host in self.reporter.evictions_counted.keys() - self.cleanup.timed_out.keys():
            api.TaskQueue.unreachable_hosts(self.tqm)[host] = True
        return done

    def before_task(self, host: Any, task: Any) -> None:
        self.fence.check()
        if short_action(task) == "pause":
            self.project.prompts.prepare_pause(host, task)

    def after_task(self, _: str, result: Any) -> None:
        for stats in results.hidden_stats(result):
            detail.mark_hidden(stats)

    def report_reboot(self, host: str) -> None:
        self.link.post(messages.Rebooted(self.hosts.ids[host]))

    def remark(self, text: str) -> None:
        self.link.send(messages.Remark(text_of(text, 300)))

    def crash(self) -> None:
        error = text_of(traceback.format_exc(limit=-3).strip(), 2000)
        self.link.send(messages.Fault(f"ansible-playbook crashed: {error}"))

    def run_or_die(self, work: Callable[..., None], *arguments: Any) -> None:
        """Runs the work of a thread without which the batch would wait for ever."""
        try:
            work(*arguments)
        except Exception:
            try:
                self.crash()
            finally:
                processes.die()

    def handle(self, message: messages.Message) -> None:
        meetings = self.rounds.parts.meetings if self.rounds else None
        if isinstance(message, messages.Halt) and message.runs_always:
            self.cleanup.is_stopping = True
        elif isinstance(message, messages.Halt):
            self.dispatcher.halted = True
        elif isinstance(message, messages.Grant):
            for host, name, play, is_handler in message.owed:
                self.owed.add(self.hosts.names[host], Owed(name, play, is_handler))
            self.grants.append(message)
        elif meetings and isinstance(message, messages.Release):
            meetings.receive(message)
        elif meetings and isinstance(message, messages.Turn):
            meetings.turns.add(message.host)
        elif meetings and isinstance(message, messages.Mark):
            meetings.mark = message.key
        elif meetings and isinstance(message, messages.Query):
            self.link.send(messages.Answer(message.id, meetings.remote.answer(message.question)))
        self.dispatcher.wake.set()

    def listen(self) -> None:
        for message in self.link.messages():
            self.handle(message)
        processes.die()

    def watch(self) -> None:
        while True:
            self.fence.check()
            if self.project.order.task_timeout > 0:
                self.dispatcher.executor.cancel_overdue(self.project.order.task_timeout)
            self.cleanup.cancel_overdue()
            if self.targets:
                self.targets.pool.close_idle()
            self.link.flush()
            time.sleep(WATCH_SECONDS)

    def has_failed(self, host: str) -> bool:
        """Ansible still lists or counts a host that failed and that a rescue then saved."""
        is_listed = host in api.TaskQueue.failed_hosts(self.tqm)
        return (is_listed or host in self.reporter.stats.failures) and bool(
            self.progress.broke_off
            or (self.rounds and self.rounds.is_broken)
            or self.dispatcher.iterator.is_failed(self.project.inventory.get_host(host))
        )

    def finish(self, status: int) -> None:
        behind, matched = self.progress.left_behind(), self.progress.matched
        self.cleanup.end_round()
        for host in self.hosts.own:
            if host in behind or host in self.cleanup.cut_short or self.has_failed(host):
                self.reporter.end_host(host, "stopped")
            else:
                self.reporter.end_host(host, "finished" if host in matched else "unmatched")
        if self.shared:
            self.link.post(self.digests(self.shared, behind))
        rest = [host for host in self.limit if host not in behind and host not in self.hosts.own]
        unmatched = self.hosts.ids_of(host for host in rest if host not in matched)
        spared = self.hosts.ids_of(host for host in rest if host in matched)
        stats = detail.shown_stats(self.reporter.stats.custom)
        self.link.send(messages.Recap(to_ranges(unmatched), to_ranges(spared), stats, status))

    def digests(self, shared: SharedValues, behind: set[str]) -> messages.Shared:
        """Of a host that others' failures have stopped, it is not known what it would have had."""
        gone = {
            *api.TaskQueue.unreachable_hosts(self.tqm),
            *filter(self.has_failed, self.hosts.own),
        }
        stopped = behind | self.cleanup.cut_short
        known = [host for host in self.hosts.own if host in gone or host not in stopped]
        return messages.Shared(
            [(self.hosts.ids[h], shared.digest_of(h, h not in gone)) for h in known]
        )

    def claim_all(self) -> None:
        """An uncoordinated batch is a plain run, which cannot take hosts on later."""
        self.link.send(messages.Claim(0, len(self.limit), closing=True))
        self.dispatcher.wait_until(lambda: self.grants or self.dispatcher.halted)
        if self.grants:
            self.hosts.take(self.grants.popleft().hosts)
        if len(self.hosts.own) < len(self.limit):
            raise Halted()

    def run(self) -> int:
        try:
            self.install()
            api.strategy.results_thread_main.wrap(self.run_or_die)
            for work in (self.listen, self.watch):
                threading.Thread(target=self.run_or_die, args=[work], daemon=True).start()
            status = 0
            try:
                self.comparisons.install(self.dispatcher.before_task)
                if not self.rounds:
                    self.claim_all()
                status = int(self.playbook_executor.run())
            except Halted:
                if self.recorder:
                    self.recorder.record_stats()
            except AnsibleError as error:
                if self.recorder:
                    self.recorder.record_error(error)
                self.link.send(messages.Abort(text_of(str(error)), replay.status_of(error)))
            self.finish(status)
            return 0
        except Exception:
            self.crash()
            return 1
