"""`hostvars` of hosts that other batches run, fetched by name and only when they are read.

What is fetched lasts until the next meeting. A read at any other time than a shared step could
see a host at another task than one run would, so it stops the run.
"""

from __future__ import annotations

import contextlib
import inspect
import itertools
import json
from typing import Any, Callable, Iterator

from ansible.errors import AnsibleError

from ..events import detail
from ..executor.aborts import abort
from ..executor.dispatch import Dispatcher
from ..project.project import Project
from ..seam import api, values
from ..survey.expressions import BY_NAME, FILE, words_of
from ..survey.reach import PLAY_HOSTS, Reach, template_words
from ..wire.link import request
from ..wire.messages import Request, Start
from .hosts import Hosts
from .parcels import Parcels, is_reference

WAY_OUT = "use --split lockstep, which meets at every task, or --split none"
EVERYTHING, ALL_FACTS = "*", "ansible_facts"
# Read-ahead: after this many hosts, each request asks for half as many again as have been read.
HOSTS_ASKED_SINGLY = 8
MOST_HOSTS_ASKED = 256


def is_read_by_plugin() -> bool:
    """Whether code other than Ansible's is on the stack below the nearest Jinja frame."""
    frame = inspect.currentframe()
    while frame:
        package = frame.f_globals.get("__name__", "jinja2").partition(".")[0]  # a template has none
        if package == "jinja2":
            return False
        if package not in ("clushible_runner", "collections"):
            if not frame.f_code.co_filename.startswith(api.HOME):
                break
        frame = frame.f_back
    return True


class Facts:
    """Wraps Ansible's fact cache, to keep other batches' partly fetched facts off its disk."""

    def __init__(self, cache: Any, hosts: Hosts) -> None:
        self.cache = cache
        self.hosts = hosts
        self.fetched: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self.cache, name)

    def __reduce__(self) -> Any:
        """With `jinja2_native`, a worker's result can hold `hostvars` itself."""
        return dict, ({**self.cache, **self.fetched},)

    def home(self, host: str) -> Any:
        return self.fetched if self.hosts.is_elsewhere(host) else self.cache

    def get(self, host: str, *default: Any) -> Any:
        home = self.home(host)
        return home.get(host, *default) if home is self.cache else home.get(host, {})

    def __getitem__(self, host: str) -> Any:
        return self.home(host)[host]

    def __setitem__(self, host: str, facts: Any) -> None:
        self.home(host)[host] = facts

    def set(self, host: str, facts: Any) -> None:
        home = self.home(host)
        home.set(host, facts) if home is self.cache else home.update({host: facts})

    def pop(self, host: str, *default: Any) -> Any:
        return self.home(host).pop(host, *default)


class RemoteVariables:
    def __init__(
        self, project: Project, reach: Reach, hosts: Hosts, dispatcher: Dispatcher, order: Start
    ) -> None:
        self.project = project
        self.hosts = hosts
        self.wave = order.wave
        self.parcels = Parcels(project.directory, order.attempt)
        self.meetings = 0
        self.task: Any = None  # the last that was submitted
        dispatcher.before_task.append(lambda _, task: setattr(self, "task", task))
        self.manager = project.variables
        self.reach = reach
        self.facts = Facts(api.Variables.fact_cache(self.manager), hosts)
        api.Variables.fact_cache.set(self.manager, self.facts)
        self.words: set[str] | None = set()  # of the task that may read; None while none may
        self.settled = True  # whether the other batches are known to have come as far
        self.names: dict[str, set[str]] = {}  # fetched, by host
        self.on_change: Callable[[str], None] = lambda host: None
        self.covered: set[str] = set()
        self.complete: set[tuple[str, str, bool]] = set()  # with all that their templates read
        self.version = 0
        self.fixed: dict[str, bool] = {}

    def install(self) -> None:
        one_host = api.HostVarsVars
        api.HostVars.getitem.wrap(self.open_host)
        for entry in (one_host.getitem, one_host.contains):
            entry.wrap(self.read_one)
        for entry in (one_host.iter, one_host.len, one_host.repr):
            entry.wrap(self.read_all)
        api.DataLoader.path_dwim_relative_stack.wrap(self.find_file)
        if self.reach.has_guessed:
            api.Variables.set_host_variable.wrap(self.include_variable)

    def include_variable(
        self, original: Any, manager: Any, host: str, name: str, value: Any
    ) -> None:
        if name in self.reach.taken_as_fixed:
            self.stop_at_read(f"a file of variables with '{name}'", host)
        original(manager, host, name, value)

    def caches(self) -> tuple[Any, Any]:
        """Of include_vars, and of set_fact and register."""
        return (
            api.Variables.vars_cache(self.manager),
            api.Variables.nonpersistent_fact_cache(self.manager),
        )

    def refuse_read(self, host: str, name: str) -> None:
        # `package` and `service` read their delegate's facts, and gather them if missing.
        if self.task and self.task.delegate_to and name == ALL_FACTS:
            return
        self.stop_at_read("another host's variables", f"hostvars['{host}']")

    def place(self) -> str:
        return detail.shown_place(self.task) if self.task else "the playbook"

    def fetch_parcel(self, parcel: str) -> str:
        return self.parcels.fetch(parcel, self.place()) if is_reference(parcel) else parcel

    def stop_at_read(self, what: str, source: str) -> None:
        text = f"{self.place()}: stopped at a read of {what} that was not foreseen"
        abort(self.project.directory, f"{text}; {WAY_OUT}", f"{text}: {source}")

    def find_file(self, original: Any, loader: Any, paths: Any, *args: Any, **kwargs: Any) -> Any:
        """Checks an unsurveyed template for `ansible_play_hosts`, whose reads have no hook."""
        path = original(loader, paths, *args, **kwargs)
        if self.words is None and args[:1] == ("templates",) and path not in self.reach.templates:
            for word in PLAY_HOSTS & self.reach.closure(template_words(path), tuple(paths)):
                self.stop_at_read(word, path)
        return path

    def forget(self) -> None:
        self.meetings += 1
        self.complete = set()
        for host in self.covered:
            self.on_change(host)
            for cache in self.caches():
                cache.pop(host, None)
        self.facts.fetched, self.names, self.covered = {}, {}, set()

    @contextlib.contextmanager
    def reading(self, words: set[str], settled: bool) -> Iterator[None]:
        before = self.words, self.settled
        self.words, self.settled = words, settled
        try:
            yield
        finally:
            self.words, self.settled = before

    def open_host(self, original: Any, hostvars: Any, name: Any) -> Any:
        variables = original(hostvars, name)
        if type(variables) is api.HostVarsVars.itself and self.hosts.is_elsewhere(name):
            variables.clushible = [str(name), self.version]
        return variables

    def read_one(self, original: Any, variables: Any, name: Any) -> Any:
        if isinstance(name, str) and not name.startswith("__"):
            self.prepare(variables, str(name))
        return original(variables, name)

    def read_all(self, original: Any, variables: Any) -> Any:
        self.prepare(variables, EVERYTHING)
        variables.clushible = None  # complete, so it may be kept as a value
        return original(variables)

    def prepare(self, variables: Any, name: str) -> None:
        if not getattr(variables, "clushible", None) or self.is_fixed(name):
            return
        host = variables.clushible[0]
        if self.words is None or not self.settled:
            self.refuse_read(host, name)
            return
        is_narrowed = name == ALL_FACTS and not is_read_by_plugin()
        if (host, name, is_narrowed) in self.complete and variables.clushible[1] == self.version:
            return
        wanted = self.expand(self.facts_read() if is_narrowed else {name})
        seen: set[str] = set()
        while wanted - seen:
            self.fetch(host, wanted)
            if variables.clushible[1] != self.version:
                variables.clushible[1] = self.version
                fresh = api.Variables.hostvars(self.manager).raw_get(host)
                api.HostVarsVars.vars.set(variables, fresh)
                if api.HostVarsVars.templar.value:
                    templar = getattr(variables, api.HostVarsVars.templar.name)
                    # A list that was read earlier may still render its items, which needs a dict.
                    is_dict = isinstance(templar.available_variables, dict)
                    templar.available_variables = fresh.copy() if is_dict else fresh
            # The values may be templates over further variables of that host.
            known = api.HostVarsVars.vars(variables)
            raw = [known.get(word) for word in wanted - seen if word != ALL_FACTS]
            seen |= wanted
            wanted = wanted | self.expand(words_of(raw))
        self.complete.add((host, name, is_narrowed))

    def is_fixed(self, name: str) -> bool:
        if name not in self.fixed:
            self.fixed[name] = self.reach.is_fixed(name)
        return self.fixed[name]

    def facts_read(self) -> set[str]:
        """The members of `ansible_facts` that the task names, if it is known to read no others."""
        words = self.words or set()
        if ALL_FACTS in words or not words & {"hostvars", f"hostvars.{ALL_FACTS}"}:
            return {ALL_FACTS}
        return {word for word in words if word.startswith(ALL_FACTS + ".")} or {ALL_FACTS}

    def expand(self, words: set[str]) -> set[str]:
        """The keys in Ansible's caches that these words can stand for."""
        keys = set()
        for word in words:
            member = word.partition(ALL_FACTS + ".")[2]
            if word in BY_NAME or word.startswith((FILE, "hostvars")):
                keys.add(EVERYTHING)
            keys |= {member, f"ansible_{member}"} if member else {word}
        return keys

    def lacks(self, host: str, wanted: set[str]) -> bool:
        known = self.names.get(host, set())
        return EVERYTHING not in known and not wanted <= known

    def fetch(self, host: str, wanted: set[str]) -> None:
        if self.lacks(host, wanted):
            hosts, names, at = [host], self.hosts.names, self.hosts.ids[host]
            count = sum(not self.lacks(other, wanted) for other in self.names)
            if count >= HOSTS_ASKED_SINGLY:
                following = filter(self.hosts.is_elsewhere, names[at:] + names[:at])
                lacking = (other for other in following if self.lacks(other, wanted))
                hosts = list(itertools.islice(lacking, min(count // 2, MOST_HOSTS_ASKED)))
            self.pull(hosts, wanted)
            for other in hosts:
                self.names.setdefault(other, set()).update(wanted)
            self.version += 1
        if host not in self.covered:
            raise AnsibleError(f"the variables of '{host}' were lost with its runner")

    def pull(self, hosts: list[str] | None, names: set[str]) -> None:
        text = json.dumps({"hosts": hosts, "names": sorted(names)})
        question = Request("pull", f"{self.wave}/{self.meetings}", text)
        for parcel in request(self.project.directory, question):
            self.merge(values.unpack(self.fetch_parcel(parcel), self.project.loader))

    def merge(self, answer: dict[str, Any]) -> None:
        for host, parts in answer.items():
            if host not in self.hosts.own:
                self.covered.add(host)
                self.on_change(host)
                for cache, part in zip((self.facts.fetched, *self.caches()), parts):
                    cache[host] = {**cache.get(host, {}), **part}

    def answer(self, text: str) -> str:
        """What another batch asks of this one's hosts. It runs beside the main thread."""
        if is_reference(text):
            return self.parcels.piece(text)
        question = json.loads(text)
        names = set(question["names"])

        def part(variables: Any, whole: bool = False) -> dict[str, Any]:
            copy = dict(variables or {})
            if whole or EVERYTHING in names:
                return copy
            return {name: copy[name] for name in names if name in copy}

        answer = {}
        for host in question["hosts"] or list(self.hosts.own):
            if host in self.hosts.own:
                facts = None
                with contextlib.suppress(KeyError):
                    facts = self.facts.cache.get(host)
                others = (part(cache.get(host)) for cache in self.caches())
                answer[host] = (part(facts, ALL_FACTS in names), *others)
        return self.parcels.offer(values.pack(answer))

    def open(self, words: set[str]) -> None:
        """A delegate's variables are not read through `hostvars`, so they are fetched ahead."""
        self.words = words
        names = self.expand({n for n in self.reach.connection_inputs() if f"hostvars.{n}" in words})
        if names:
            self.pull(None, names)
