"""Records each call that Ansible makes to its callbacks, for the process that runs the site's."""

from __future__ import annotations

import collections
import threading
from typing import Any

from ..events.text import plain
from ..seam import api, data, replay, results
from ..seam.callbacks import meta_of, place_of
from ..stream.records import BEFORE_PLAY, EACH, FIRST, LAST, PLAY_END, PLAY_START
from ..stream.records import ROUNDS_OF_A_PLAY, TASK_STARTS, Chunk, Key, lines_of
from ..survey.expressions import is_template
from ..wire.link import Link
from ..wire.messages import Start
from .bystanders import Bystanders
from .hosts import Hosts
from .includes import signature_of
from .progress import Progress
from .rounds import Rounds

STATS, PLAYBOOK, PROMPT = range(3)  # in this order between two plays


class Recorder:
    def __init__(
        self,
        progress: Progress,
        rounds: Rounds | None,
        hosts: Hosts,
        bystanders: Bystanders,
        link: Link,
        order: Start,
    ) -> None:
        self.progress = progress
        self.project = progress.project
        self.rounds = rounds
        self.hosts = hosts
        self.bystanders = bystanders.names
        self.link = link
        self.batch = str(order.attempt).encode()
        self.is_live = order.stream == "live"
        self.lock = threading.RLock()
        self.chunk = Chunk([], [], [], [], [])
        self.secrets: set[str] = set()
        self.stats: Any = None
        self.count = 0  # of the tasks that have been described
        self.key: Key = ()  # of the latest call
        # Of the current round.
        self.positions: dict[str, int] = {}
        self.tasks: dict[str, tuple[int, replay.Description]] = {}  # by uuid
        self.places: collections.Counter[str] = collections.Counter()
        self.starts: dict[Any, int] = {}  # the first host for which each was recorded
        self.alarms = 0
        self.named: Any = None  # the task whose name the last step has templated

    def install(self, tqm: Any) -> None:
        self.stats = api.TaskQueue.stats(tqm)
        api.TaskQueue.send_callback.wrap(self.hear)
        if not self.project.order.inquiry["raw"]:
            replay.hear_display(self.record_text)
        if self.rounds and replay.KEEPS_FIRST_NAME:
            api.Strategy.get_hosts_left.wrap(self.begin_step)
        self.link.take_first = self.take

    def begin_step(self, original: Any, *args: Any) -> Any:
        """The play's first host may come to a task after others, and must still give its name."""
        if self.named:
            self.named.name, self.named = self.named.get_ds()["name"], None
        return original(*args)

    def take(self) -> list[str]:
        with self.lock:
            chunk = self.chunk
            if not chunk.records:
                return []
            self.chunk = Chunk([], [], [], [], [])
            if len(secrets := replay.masked_secrets()) > len(self.secrets):
                chunk.secrets.extend(set(secrets) - self.secrets)
                self.secrets.update(chunk.secrets)
        return lines_of(chunk)

    def add(self, key: Key, turn: int, position: int, token: Any, *call: Any) -> None:
        """Of the records with one `token`, only the first is given."""
        self.key = key
        content = data.dumps((self.batch, token, *call))
        self.chunk.records.append((key, turn, position, content))

    def between_plays(self, rank: int) -> Key:
        return (self.progress.play_number + 1) * ROUNDS_OF_A_PLAY, BEFORE_PLAY, rank

    def record_text(self, text: str, options: dict[str, Any]) -> None:
        # Ansible gives a warning once, and each batch has what comes between tasks.
        is_common = options.get("stderr") or self.key[1:2] < (0,) or not self.progress.rounds
        with self.lock:
            self.add(self.key, EACH, 0, text if is_common else None, "print", text, options)

    def record_error(self, error: Exception) -> None:
        self.key = (self.progress.round, PLAY_END)
        if self.project.order.inquiry["as_ansible"]:
            replay.print_error(error)
        with self.lock:
            self.add(self.key, LAST, 0, None, "fatal", (), {})

    def record_stats(self) -> None:
        own = set(self.hosts.own) - self.bystanders
        counters = {
            name: {host: n for host, n in getattr(self.stats, name).items() if host in own}
            for name in replay.COUNTERS
        }
        arguments = list(own), counters, self.stats.custom
        with self.lock:
            self.add(self.between_plays(STATS), LAST, 0, None, "stats", arguments, {})

    def hear(self, original: Any, tqm: Any, method: str, *args: Any, **kwargs: Any) -> None:
        try:
            with self.lock:
                self.record(method, args, kwargs)
        except Exception as error:  # a value that cannot be pickled
            api.Display.itself().warning(f"{method} cannot reach the site's callbacks: {error}")
        original(tqm, method, *args, **kwargs)

    def record(self, method: str, args: Any, options: Any) -> None:
        number = self.progress.round
        if method == "v2_playbook_on_stats":
            self.record_stats()
        elif method == "v2_playbook_on_start":
            index = self.project.playbooks.index(args[0])
            self.add(self.between_plays(PLAYBOOK), FIRST, 0, None, "playbook", index, {})
        elif method == "v2_playbook_on_vars_prompt":
            key, values = self.between_plays(PROMPT), [("", plain(value)) for value in args]
            self.add(key, FIRST, 0, (key, str(args[0])), method, values, options)
        elif method == "v2_playbook_on_play_start":
            self.begin_round()
            keywords = {name: getattr(args[0], name) for name in replay.OF_A_PLAY}
            play = "play", self.progress.play_number, keywords
            self.add((number, PLAY_START), FIRST, 0, (number, method), method, [play], options)
        elif not args:  # no host is matched, or none is left
            self.alarms += 1
            turn = LAST if self.rounds or not self.is_live else EACH
            self.add((number, PLAY_END), turn, 0, (number, method, self.alarms), method, (), {})
        elif method == "v2_playbook_on_include":
            self.record_include(args[0])
        elif method in TASK_STARTS:
            self.record_start(method, args[0], options)
        else:
            self.record_of_host(method, args, options)

    def begin_round(self) -> None:
        hosts = self.progress.rounds[0] if self.progress.rounds else ()
        self.positions = {name: position for position, name in enumerate(hosts)}
        self.tasks, self.starts, self.alarms = {}, {}, 0
        self.places.clear()

    def key_of(self, host: str | None) -> tuple[Key, bool]:
        """Also whether tasks have keys of their own; if not, calls are given as they come."""
        key = self.rounds.key_of(host) if self.rounds else None
        is_keyed = key is not None or not self.is_live
        if key is None:
            key = (0,) if self.is_live else (len(self.tasks),)
        return (self.progress.round, *key), is_keyed

    def number_of(self, task: Any, key: Key) -> tuple[int, replay.Description]:
        uuid = api.Task.uuid(task)
        if uuid not in self.tasks:
            place, play = place_of(task), self.progress.play_number
            self.places[place] += 1
            identity: Any = place, self.places[place]
            if isinstance(task, api.Handler.itself):
                identity = place, str((task.get_ds() or {}).get("name"))
            elif self.rounds and self.rounds.round:
                identity = place, key[1:]
            self.tasks[uuid] = self.count, replay.describe(task)
            self.chunk.tasks.append(
                data.dumps(((play, identity), play, tuple(self.tasks[uuid][1])))
            )
            self.count += 1
        return self.tasks[uuid]

    def record_start(self, method: str, task: Any, options: Any) -> None:
        number = self.number_of(task, self.key_of(None)[0])[0]
        key, is_keyed = self.key_of(None)
        if is_keyed and is_template((task.get_ds() or {}).get("name")):
            self.named = task
        driver = self.rounds and self.rounds.driver
        hosts = [host.name for host in driver.hosts_left] if driver else []
        if hosts and self.bystanders.issuperset(hosts):
            return
        if self.is_live and not self.starts:
            self.chunk.opened.append(key)
        position = self.positions.get(hosts[0], 0) if hosts else 0
        token = (key, place_of(task)) if is_keyed and not meta_of(task) else None
        if token is None or position < self.starts.get(token, position + 1):
            self.starts[token] = position
            if self.named is task:
                self.chunk.slow.append(key)
            turn, argument = FIRST if token else EACH, ("task", number, task.name)
            self.add(key, turn, position * is_keyed, token, method, [argument], options)

    def record_include(self, file: Any) -> None:
        names = [h.name for h in api.IncludedFile.hosts(file) if h.name not in self.bystanders]
        if names:
            key, is_keyed = self.key_of(names[0])
            described = replay.describe_include(file)
            number = self.number_of(replay.task_of_include(file), key)[0]
            hosts = [
                (self.positions.get(name, 0) * is_keyed, index, name)
                for index, name in enumerate(names)
            ]
            token = signature_of(self.project, file)
            self.starts[key, token] = repeats = self.starts.get((key, token), 0) + 1
            arguments = described, number, hosts
            self.add(key, LAST if is_keyed else EACH, 0, (token, repeats), "include", arguments, {})

    def record_of_host(self, method: str, args: Any, options: Any) -> None:
        """A result, or a host with a task or a handler."""
        is_result = isinstance(args[0], api.Result.itself)
        is_notice = method == "v2_playbook_on_notify"
        host = (results.host_of(args[0]) if is_result else args[is_notice]).name
        if host in self.bystanders:
            return
        key, is_keyed = self.key_of(host)
        if is_result:
            task = results.task_of(args[0])
            number, described = self.number_of(task, key)
            own, content = replay.own_keywords(task, described), replay.content_of(args[0])
            arguments: list[Any] = [("result", host, number, own, content)]
        else:
            given = args[not is_notice]
            task = "task", self.number_of(given, key)[0], given.name
            arguments = [task, ("host", host)] if is_notice else [("host", host), task]
        self.add(
            key, EACH, self.positions.get(host, 0) * is_keyed, None, method, arguments, options
        )
