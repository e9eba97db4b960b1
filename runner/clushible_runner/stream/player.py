"""Calls the site's callbacks with the records of all batches, as one ansible-playbook would."""

from __future__ import annotations

import collections
from typing import Any, Callable

from ..events.notices import COLOUR, NOTICE, Notices
from ..project.project import Project
from ..seam import api, data, replay, taps
from .records import EACH, FIRST, ROUNDS_OF_A_PLAY, TASK_STARTS, Chunk, Record

# For a host whose batch was lost, which has no counts of Ansible's.
COUNTED = {"v2_runner_on_ok": "ok", "v2_runner_on_skipped": "skipped"}


def divert_warnings(tell: Callable[[str], None]) -> None:
    """Those about the callbacks themselves go to `tell`, and not to standard error."""

    def display(original: Any, self: Any, msg: Any, *args: Any, **kwargs: Any) -> Any:
        text = COLOUR.sub("", msg) if kwargs.get("stderr") and not kwargs.get("log_only") else ""
        if NOTICE.match(text):
            kwargs["log_only"] = True
            if not taps.is_printing_result():
                notices.add(text)
        return original(self, msg, *args, **kwargs)

    notices = Notices()
    notices.pass_to(tell)
    api.Display.display.wrap(display)


class Player:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.inquiry = project.order.inquiry
        if self.inquiry["raw"]:  # the batches print
            replay.leave_output_out()
        self.tqm = api.PlaybookExecutor.tqm(api.PlaybookExecutor.itself(**project.arguments))
        self.tqm.load_callbacks()
        if not self.inquiry["as_ansible"]:
            replay.silence(self.tqm)
        self.stats = api.TaskQueue.stats(self.tqm)
        self.described: dict[bytes, list[bytes]] = collections.defaultdict(list)  # by batch
        self.numbered: dict[tuple[bytes, int], tuple[Any, dict[str, Any]]] = {}
        self.tasks: dict[Any, Any] = {}  # by identity
        self.hosts: dict[str, Any] = {}
        self.given: set[Any] = set()
        self.includes: dict[Any, Any] = {}  # of the current key
        self.counts: dict[str, collections.Counter[str]] = {}  # since the host's last stats
        self.busy_rounds: set[int] = set()
        self.playbook = 0
        self.is_fatal = False

    def begin(self, printed: list[Any]) -> None:
        for text, options in printed:
            self.print(text, options)
        self.tqm.send_callback("v2_playbook_on_start", self.project.playbooks[0])

    def learn(self, batch: bytes, chunk: Chunk) -> None:
        self.described[batch] += chunk.tasks
        replay.mask_secrets(chunk.secrets)

    def print(self, text: str, options: dict[str, Any]) -> None:
        """Under our own name, Ansible's warnings are in the report."""
        if not self.inquiry["as_ansible"]:
            options = {**options, "log_only": True}
        api.Display.itself().display(text, **options)

    def host(self, name: str) -> Any:
        if name not in self.hosts:
            self.hosts[name] = self.project.inventory.get_host(name) or api.Host.itself(name)
        return self.hosts[name]

    def task(self, batch: bytes, number: int) -> tuple[Any, dict[str, Any]]:
        """Also its keywords."""
        if (batch, number) not in self.numbered:
            project = self.project
            identity, play, described = data.loads(self.described[batch][number], project.loader)
            if identity not in self.tasks:
                described = replay.Description(*described)
                task = replay.task_from(described, project.plays()[play], project.loader)
                self.tasks[identity] = task, described.keywords
            self.numbered[batch, number] = self.tasks[identity]
        return self.numbered[batch, number]

    def argument(self, batch: bytes, method: str, kind: str, *parts: Any) -> Any:
        if kind == "result":
            host, number, own, content = parts
            task, keywords = self.task(batch, number)
            own.update({"name": task.name} if replay.KEEPS_FIRST_NAME else {})
            task = replay.with_keywords(task, own)
            return replay.result_from(self.host(host), task, content, {**keywords, **own})
        if kind == "task":
            task = self.task(batch, parts[0])[0]
            if method in TASK_STARTS or not replay.KEEPS_FIRST_NAME:
                task.name = parts[1]
            return task
        if kind == "play":
            play = self.project.plays()[parts[0]]
            self.project.enter(play)
            return replay.begin_play(self.tqm, play, parts[1])
        return self.host(parts[0]) if kind == "host" else parts[0]

    def play(self, record: Record | None) -> None:
        if record is None:
            for described, task, hosts in self.includes.values():
                file = replay.include_from(
                    described, task, [self.host(h) for *_, h in sorted(hosts)]
                )
                self.tqm.send_callback("v2_playbook_on_include", file)
            return self.includes.clear()
        batch, token, method, arguments, options = data.loads(record.content, self.project.loader)
        if method == "include":
            described, number, hosts = arguments
            found = self.includes.setdefault(token, (described, self.task(batch, number)[0], []))
            found[2].extend(hosts)
            return self.play(None) if record.turn == EACH else None
        if method == "stats":
            return self.take_stats(*arguments)
        if token is not None:
            if token in self.given:
                return
            self.given.add(token)
        self.call(record, batch, method, arguments, options)

    def call(self, record: Record, batch: bytes, method: str, arguments: Any, options: Any) -> None:
        if method == "print":
            return self.print(arguments, options)
        if method == "fatal":
            self.is_fatal = True
        elif method == "playbook":
            if arguments > self.playbook:
                self.end()
                self.playbook = arguments
                self.tqm.send_callback("v2_playbook_on_start", self.project.playbooks[arguments])
        # One pass may have had no host for a play that another had hosts for.
        elif not (method.endswith("no_hosts_matched") and record.key[0] in self.busy_rounds):
            if record.turn != FIRST and arguments and arguments[0][0] in ("result", "host"):
                self.busy_rounds.add(record.key[0] // ROUNDS_OF_A_PLAY * ROUNDS_OF_A_PLAY)
                counts = self.counts.setdefault(arguments[0][1], collections.Counter())
                counts[COUNTED.get(method, "")] += 1
            made = [self.argument(batch, method, *argument) for argument in arguments]
            self.tqm.send_callback(method, *made, **options)

    def take_stats(self, hosts: list[str], counters: dict[str, Any], custom: Any) -> None:
        """A later try of a host replaces the earlier."""
        for name, counts in counters.items():
            known = getattr(self.stats, name)
            for host in hosts:
                known.pop(host, None)
            known.update(counts)
        for host in hosts:
            self.counts.pop(host, None)
        self.stats.custom.update(custom)

    def end(self) -> None:
        """Of a playbook. An error that ends Ansible is followed by no stats."""
        for host, counts in self.counts.items():
            for name in ("dark", *filter(None, counts.elements())):
                self.stats.increment(name, host)
        self.counts = {}
        if not self.is_fatal:
            self.tqm.send_callback("v2_playbook_on_stats", self.stats)
