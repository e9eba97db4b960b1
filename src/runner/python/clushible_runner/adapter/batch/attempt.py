"""One attempt at a batch: Ansible's own playbook executor, in a fork of the zygote."""

from __future__ import annotations

import os
import threading
import time
import traceback
from typing import Any

from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.executor.play_iterator import PlayIterator
from ansible.executor.playbook_executor import PlaybookExecutor

from ... import processes
from ...lease import Lease
from ...link import Link, from_ranges, to_ranges
from .. import compat, detail, inventory, temporary
from ..coordination.sharing import Sharing
from ..project import Project
from .callback import Reporter, open_log
from .course import Course
from .workers import Halted, Workers

COUNTERS = ("ok", "changed", "unreachable", "failures", "skipped", "rescued", "ignored")
WATCH_SECONDS = 0.2


class Batch:
    def __init__(self, project: Project, link: Link, order: dict[str, Any]) -> None:
        self.project = project
        self.link = link
        self.lease = Lease(project.directory)
        self.ids = {name: number for number, name in enumerate(project.targets)}
        self.limit = [project.targets[host] for host in from_ranges(order["limit"])]
        self.alone = order["mode"] == "alone"
        self.own: dict[str, None] = {}
        self.is_granted = False
        self.finished: set[str] = set()
        os.register_at_fork(after_in_child=link.abandon)

        inventory.limit_to(project.inventory, self.limit)
        project.variables._options_vars["ansible_limit"] = ",".join(self.limit)
        project.variables._options_vars["ansible_forks"] = order["forks"]
        if not project.accelerate:
            own = os.path.join(constants.DEFAULT_LOCAL_TMP, str(order["attempt"]))
            temporary.use_temporary_directory(own)
        project.prompts.scope = "first play"
        self.executor = PlaybookExecutor(**project.arguments)
        self.tqm = self.executor._tqm
        self.tqm._forks = order["forks"]
        log = open_log(project.settings["logs"], f"run-{order['run']}-{order['attempt']}.log")
        self.reporter = Reporter(link, self.ids, self.tqm._stats, log)
        self.workers = Workers(project, link, self.reporter, order)
        self.course = Course(project)
        self.sharing = None if self.alone else Sharing(self, order)

    def install(self) -> None:
        self.workers.install()
        self.workers.before_task = self.before_task
        if self.sharing:
            self.sharing.install()
        self.course.install()
        if hasattr(PlayIterator, "add_notification"):
            compat.around(PlayIterator, "add_notification", self.notify)
        self.tqm.load_callbacks()
        if self.project.accelerate and not constants.DEFAULT_LOG_PATH:
            for plugin in (
                getattr(self.tqm, "_stdout_callback", None),
                *self.tqm._callback_plugins,
            ):
                # All that Ansible's own does is print, and nobody reads that.
                if type(plugin).__module__ == "ansible.plugins.callback.default":
                    setattr(plugin, "disabled", True)
        if hasattr(self.reporter, "_init_callback_methods"):
            self.reporter._init_callback_methods()
        self.tqm._callback_plugins.append(self.reporter)

    def notify(self, original: Any, iterator: Any, host: str, notification: str) -> None:
        """Newer versions tell callbacks of a notification only when the handlers are flushed."""
        original(iterator, host, notification)
        strategy = self.workers.strategy
        for handler in strategy.search_handlers_by_notification(notification, iterator):
            self.reporter.v2_playbook_on_notify(handler, self.project.inventory.get_host(host))

    def take(self, hosts: list[str]) -> None:
        self.own.update(dict.fromkeys(hosts))
        for host in hosts if context.CLIARGS.get("flush_cache") else ():
            self.project.variables.clear_facts(host)

    def before_task(self, host: Any, task: Any) -> None:
        if self.sharing:
            self.sharing.await_turn(host, task)
        if self.lease.overdue() > 0:
            self.die()

    def die(self) -> None:
        processes.kill_descendants(os.getpid())
        os._exit(1)

    def crash(self) -> None:
        error = traceback.format_exc(limit=-3).strip()
        self.link.send("fault", f"ansible-playbook crashed: {detail.cut(error, 2000)}")

    def listen(self) -> None:
        try:
            for kind, value in self.link.messages():
                if kind == "halt":
                    self.workers.halted = True
                elif self.sharing:
                    self.sharing.hear(kind, value)
                elif kind == "grant":
                    self.take([self.project.targets[host] for host in value["hosts"]])
                    self.is_granted = True
                self.workers.wake.set()
        except Exception:
            self.crash()
        finally:
            self.die()

    def watch(self) -> None:
        try:
            while self.lease.overdue() <= 0:
                self.workers.watch()
                self.link.flush()
                time.sleep(WATCH_SECONDS)
        except Exception:
            self.crash()
        finally:
            self.die()

    def was_failed_with_others(self, host: str) -> bool:
        """Ansible still lists a host that any_errors_fatal failed and a rescue then saved."""
        flow = self.sharing and self.sharing.flow
        return host in self.tqm._failed_hosts and bool(
            self.course.broke_off
            or (flow and flow.broken)
            or self.workers.iterator.is_failed(self.project.inventory.get_host(host))
        )

    def finish_host(self, host: str, stopped: bool) -> None:
        if host in self.finished:
            return
        self.finished.add(host)
        recap = self.tqm._stats.summarize(host)
        ending, reason = self.reporter.evicted.get(host, ("", ""))
        if ending:
            recap["unreachable"] -= 1
        elif stopped or self.was_failed_with_others(host):
            ending = "stopped"
        else:
            ending = "finished" if host in self.course.matched else "unmatched"
        self.link.post("done", self.ids[host], ending, reason, [recap[name] for name in COUNTERS])

    def finish(self) -> None:
        behind = self.course.left_behind()
        for host in self.own:
            self.finish_host(host, host in behind)
        rest = [host for host in self.limit if host not in behind and host not in self.own]
        matched, custom = self.course.matched, detail.shown_stats(self.tqm._stats.custom)
        recap = {
            "unmatched": to_ranges(self.ids[host] for host in rest if host not in matched),
            "spared": to_ranges(self.ids[host] for host in rest if host in matched),
            "stats": detail.text_of(custom, 1 << 24) if custom else "",
        }
        self.link.send("recap", recap)

    def claim_all(self) -> None:
        """A batch that goes its own way starts with all its hosts, or with none."""
        self.link.send("claim", {"round": 0, "count": len(self.limit), "closing": True})
        self.workers.wait_until(lambda: self.is_granted or self.workers.halted)
        if len(self.own) < len(self.limit):
            raise Halted()

    def run(self) -> int:
        try:
            self.install()
            for work in (self.listen, self.watch):
                threading.Thread(target=work, daemon=True).start()
            try:
                if self.alone:
                    self.claim_all()
                self.executor.run()
            except Halted:
                pass
            except AnsibleError as error:
                self.link.send("abort", detail.cut(str(error), detail.LONGEST_MESSAGE))
            self.finish()
            return 0
        except Exception:
            self.crash()
            return 1
