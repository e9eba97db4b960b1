"""`hostvars` of hosts that other batches run, fetched by name and only when they are read.

What is fetched lasts until the next meeting. A read at any other time than a shared step could
see a host at another task than one run would, so it stops the run.
"""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any, Iterator

from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.vars.hostvars import HostVars, HostVarsVars

from ...link import request
from .. import compat
from ..survey.reach import BY_NAME, FILE, PLAY_HOSTS, template_words, words_of

if TYPE_CHECKING:
    from .sharing import Sharing

EVERYTHING, ALL_FACTS = "*", "ansible_facts"
# A task that reads more hosts than this is taken to read them all.
HOSTS_ASKED_SINGLY = 2


class Facts:
    """Before Ansible's fact cache, which may be on disk and must not get parts of others' facts."""

    def __init__(self, cache: Any, sharing: Sharing) -> None:
        self.cache = cache
        self.sharing = sharing
        self.fetched: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self.cache, name)

    def __reduce__(self) -> Any:
        """With `jinja2_native`, a worker's result can hold `hostvars` itself."""
        return dict, ({**self.cache, **self.fetched},)

    def home(self, host: str) -> Any:
        return self.cache if self.sharing.keeps_variables_of(host) else self.fetched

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


class Remote:
    def __init__(self, sharing: Sharing) -> None:
        self.sharing = sharing
        self.manager = sharing.project.variables
        self.reach = sharing.project.findings.reach
        self.facts = self.manager._fact_cache = Facts(self.manager._fact_cache, sharing)
        self.words: set[str] | None = set()  # of the task that may read; None while none may
        self.settled = True  # whether the other batches are known to have come as far
        self.names: dict[str | None, set[str]] = {}  # fetched, of one host or of all
        self.covered: set[str] = set()
        self.version = 0
        self.fixed: dict[str, bool] = {}

    def install(self) -> None:
        compat.around(HostVars, "__getitem__", self.open_host)
        for name in ("__getitem__", "__contains__"):
            compat.around(HostVarsVars, name, self.read_one)
        for name in ("__iter__", "__len__", "__repr__"):
            compat.around(HostVarsVars, name, self.read_all)
        compat.around(DataLoader, "path_dwim_relative_stack", self.find_file)

    def find_file(self, original: Any, loader: Any, paths: Any, *args: Any, **kwargs: Any) -> Any:
        """A read of the play's hosts cannot be caught, but a template that nobody has seen can."""
        path = original(loader, paths, *args, **kwargs)
        if self.words is None and args[:1] == ("templates",) and path not in self.reach.templates:
            for word in PLAY_HOSTS & self.reach.closure(template_words(path), tuple(paths)):
                self.sharing.stop_at_read(word, path)
        return path

    def forget(self) -> None:
        for host in self.covered:
            self.manager._vars_cache.pop(host, None)
            self.manager._nonpersistent_fact_cache.pop(host, None)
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
        if type(variables) is HostVarsVars and self.sharing.is_other_target(name):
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
            self.sharing.refuse_read(host, name)
            return
        wanted = self.expand(self.facts_read() if name == ALL_FACTS else {name})
        seen: set[str] = set()
        while wanted - seen:
            self.fetch(host, wanted)
            if variables.clushible[1] != self.version:
                variables.clushible[1] = self.version
                variables._vars = self.manager._hostvars.raw_get(host)
                if hasattr(variables, "_templar"):
                    variables._templar.available_variables = variables._vars
            # The values may be templates over further variables of that host.
            raw = [variables._vars.get(word) for word in wanted - seen if word != ALL_FACTS]
            seen |= wanted
            wanted = wanted | self.expand(words_of(raw))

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

    def fetch(self, host: str, wanted: set[str]) -> None:
        known = self.names.get(None, set()) | self.names.get(host, set())
        missing = set() if EVERYTHING in known else wanted - known
        if missing:
            single = host in self.names or len(self.names) < HOSTS_ASKED_SINGLY
            scope = host if single and None not in self.names else None
            question = {"host": scope, "names": sorted(missing)}
            for parcel in request(self.sharing.project.directory, **self.sharing.pull(question)):
                self.merge(compat.unpack(parcel, self.sharing.project.loader))
            self.names.setdefault(scope, set()).update(missing)
            self.version += 1
        if host not in self.covered:
            raise AnsibleError(f"the variables of '{host}' were lost with its runner")

    def merge(self, answer: dict[str, Any]) -> None:
        caches = self.facts.fetched, self.manager._vars_cache
        for host, parts in answer.items():
            if host not in self.sharing.own:
                self.covered.add(host)
                for cache, part in zip((*caches, self.manager._nonpersistent_fact_cache), parts):
                    cache[host] = {**cache.get(host, {}), **part}

    def answer(self, question: dict[str, Any]) -> str:
        """What another batch asks of this one's hosts. It runs beside the main thread."""
        names = set(question["names"])

        def part(values: Any, whole: bool = False) -> dict[str, Any]:
            copy = dict(values or {})
            if whole or EVERYTHING in names:
                return copy
            return {name: copy[name] for name in names if name in copy}

        answer = {}
        for host in list(self.sharing.own):
            if question["host"] in (None, host):
                facts = None
                with contextlib.suppress(KeyError):
                    facts = self.facts.cache.get(host)
                answer[host] = (
                    part(facts, ALL_FACTS in names),
                    part(self.manager._vars_cache.get(host)),
                    part(self.manager._nonpersistent_fact_cache.get(host)),
                )
        return compat.pack(answer)

    def fetch_connections(self, words: set[str]) -> None:
        """A delegate's variables are not read through `hostvars`, so they are fetched ahead."""
        names = self.expand({n for n in self.reach.connection_inputs() if f"hostvars.{n}" in words})
        if names:
            self.names[None] = set()
            question = {"host": None, "names": sorted(names)}
            for parcel in request(self.sharing.project.directory, **self.sharing.pull(question)):
                self.merge(compat.unpack(parcel, self.sharing.project.loader))
