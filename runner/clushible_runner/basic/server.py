"""Answers the controller in place of the zygote, by running small internal playbooks."""

from __future__ import annotations

import glob
import json
import os
import re
import signal
import sys
from typing import Any

from .. import processes, scratch
from ..plain import listing
from ..plain.arguments import limit_file, without_prompts
from ..wire import messages, variables
from ..wire.link import Link
from ..wire.looks import FILE, WRITES, Looks
from ..wire.settings import Settings
from .batch import Batch
from .callback_messages import Beginning, InternalResult
from .command import PLUGINS, Call

SITE_FACTS = {
    "version": "{{ ansible_version.full }}",
    "groups": "{{ groups }}",
    "forks": "{{ lookup('config', 'DEFAULT_FORKS') }}",
}
NO_CALLBACK = "Ansible did not load clushible's callback; a wrapper must keep the environment"
STOCK_FORKS = 5
PROBE_FORKS = 50
# Flags that select tasks or hosts. They would skip the task of an internal playbook.
SELECTING_FLAGS = re.compile(r"--(tags|skip-tags|start-at-task|step|limit)(=|$)|-[tl]$")


def begin(settings: Settings) -> Beginning:
    """Our callback lies beside this playbook, since the site's path is not known yet."""
    call = Call(settings)
    os.symlink(PLUGINS, os.path.join(call.directory, "callback_plugins"))
    playbook = call.write("none.yml", "- {hosts: localhost, gather_facts: false}")
    lines = list(call.run([playbook, "--inventory=localhost,"], {}, only_begins=True))
    for message in map(messages.decode, lines):
        if isinstance(message, Beginning):
            return message
    sys.exit(call.errors if call.status else NO_CALLBACK)


class Server:
    def __init__(self, settings: Settings, callback_path: list[str]) -> None:
        self.settings = settings
        self.words = without_prompts(settings)
        self.targets: list[str] = []
        self.site = self.evaluate(SITE_FACTS)
        self.callback_path = callback_path
        forks = int(self.site["forks"])
        self.site_forks = 0 if forks == STOCK_FORKS else forks

    def run_task(
        self, call: Call, hosts: str, task: dict[str, Any], *more: str
    ) -> list[InternalResult]:
        """Runs one task, without the site's callbacks, which would record it as a run."""
        play = {"hosts": hosts, "gather_facts": False, "strategy": "linear", "tasks": [task]}
        words = [call.write("ours.yml", json.dumps([play])), *more]
        given = iter(self.words)
        for word in given:
            if not SELECTING_FLAGS.match(word):
                words.append(word)
            elif "=" not in word and word != "--step":
                next(given, None)
        environment = {
            "ANSIBLE_CALLBACK_PLUGINS": PLUGINS,
            "ANSIBLE_CALLBACKS_ENABLED": "clushible_events",
            "ANSIBLE_STDOUT_CALLBACK": "default",
            "ANSIBLE_RUN_TAGS": "all",
            "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": str(self.names_inventory()),
        }
        received = map(messages.decode, call.run(words, environment))
        return [message for message in received if isinstance(message, InternalResult)]

    def names_inventory(self) -> bool:
        return any(word.startswith(("--inventory", "-i")) for word in self.words)

    def evaluate(self, value: Any) -> Any:
        call = Call(self.settings)
        found = self.run_task(call, "localhost", {"debug": {"msg": value}, "no_log": False})
        if found and found[0].outcome == "ok":
            return found[0].message
        sys.exit(found[0].message if found else call.errors if call.status else NO_CALLBACK)

    def check_syntax(self) -> list[str]:
        if self.words and not self.words[0].startswith("-"):
            sys.exit("the basic mode runs one playbook at a time; join them with import_playbook")
        call = Call(self.settings)
        list(call.run([self.settings.order.arguments[0], *self.words, "--syntax-check"], {}))
        if call.status:
            sys.exit(call.errors or f"--syntax-check {processes.describe_end(call.status)}")
        return [" ".join(text.split()) for text in re.split(r"(?m)^(?=\[)", call.errors) if text]

    def describe(self, limit: str) -> messages.Inventory:
        groups = self.site["groups"]
        index = {name: number for number, name in enumerate(groups["all"])}
        members = {
            name: messages.to_ranges(map(index.__getitem__, groups[name])) for name in groups
        }
        selected = None
        if limit:
            task = {"debug": {"msg": "{{ ansible_play_hosts_all }}"}, "run_once": True}
            found = self.run_task(Call(self.settings), "all:localhost", task, f"--limit={limit}")
            selected = found[0].message if found and found[0].outcome == "ok" else []
        return messages.Inventory(list(index), members, selected)

    def take_targets(self, names: list[str]) -> messages.Survey:
        if missing := sorted(set(names) - {*self.site["groups"]["all"], "localhost"}):
            sys.exit(f"this runner's inventory lacks some of the targets: {', '.join(missing[:5])}")
        self.targets = names
        # Ansible parses the playbook before it loads our callback, so any YAML file may count.
        looks = Looks(self.settings.directory)
        for path in glob.iglob("**/*.y*ml", recursive=True):
            looks.tell(FILE, path)
        looks.tell(WRITES)
        return messages.Survey([], 0, self.site_forks)

    def doctor(self, sample: list[str]) -> messages.DoctorChecks:
        call, checks = Call(self.settings), messages.DoctorChecks(self.site_forks)
        checks.pings = dict.fromkeys(sample, ("failed", "Ansible gave no result"))
        task = {"ping": {}, "timeout": max(1, round(self.settings.order.task_timeout))}
        for result in (
            self.run_task(call, "all", task, limit_file(call.directory, sample)) if sample else ()
        ):
            checks.pings[result.host] = result.outcome, result.message
        return checks

    def probe(self, order: messages.ProbeHosts) -> messages.HostsProbed:
        """Skips the probe at a host's end: its boot id is not worth another ansible-playbook."""
        probed, call = messages.HostsProbed(order.id, {}), Call(self.settings)
        if not order.fresh:
            return probed
        login = {"raw": order.command, "register": "probed", "failed_when": False}
        task = {
            "block": [login, {"debug": {"msg": "{{ probed.stdout }}"}}],
            "when": "(ansible_connection | default('ssh')).split('.')[-1] in ['ssh', 'smart']",
            "vars": {"ansible_become": False},
            "check_mode": False,
        }
        forks = f"--forks={min(len(order.hosts), PROBE_FORKS)}"
        for result in self.run_task(
            call, "all", task, limit_file(call.directory, order.hosts), forks
        ):
            if result.outcome != "failed":
                probed.answers[result.host] = result.outcome == "ok", str(result.message)
        return probed

    def start(self, order: messages.Start, zygote_link: Link) -> None:
        link = Link(self.settings.directory, str(order.attempt))
        try:
            if os.fork() == 0:
                try:
                    zygote_link.abandon()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    batch = Batch(self.settings, link, order, self.targets)
                    batch.run(self.words, self.callback_path)
                finally:
                    os._exit(0)
        except OSError as error:
            link.send(messages.Fault(f"cannot start a process on the runner: {error.strerror}"))
        link.abandon()


def serve(server: Server, link: Link, reason: str) -> None:
    settings = server.settings
    link.send(messages.Version(server.site["version"], "basic", reason))
    link.send(messages.Parsed(server.check_syntax()))
    for message in link.messages():
        if isinstance(message, messages.Describe):
            link.send(server.describe(message.limit))
        elif isinstance(message, messages.Targets) and settings.order.inquiry["listing"]:
            listing.answer(settings, link, message.names)
        elif isinstance(message, messages.Targets):
            link.send(server.take_targets(message.names))
        elif isinstance(message, messages.Doctor):
            link.send(server.doctor(message.sample))
        elif isinstance(message, messages.ProbeHosts):
            link.send(server.probe(message))
        elif isinstance(message, messages.Start):
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            server.start(message, link)


def main(directory: str, reason: str) -> None:
    settings = Settings.load(directory)
    if settings.order.mitogen:
        sys.exit(f"--mitogen does not work in the basic mode, which this runner has: {reason}")
    processes.adopt_orphans()
    link, beginning = Link(directory, "z"), begin(settings)
    with variables.offered(directory, beginning.extra_variables):
        serve(Server(settings, beginning.callback_path), link, reason)
    # The launcher was killed, so clean up in its place.
    processes.kill_descendants(os.getpid())
    scratch.remove(directory)
