"""What the state machine asks for, and the plain values that it gets back.

Hosts are indexes into the targets. An action's docstring ends with its answer, if it has one.
"""

from __future__ import annotations

from typing import Any, FrozenSet, Generator, NamedTuple, Sequence, TypeVar

from ..wire.messages import Arrival, Claim

Result = TypeVar("Result")
Script = Generator[Any, Any, Result]
Hosts = Sequence[int]


class Task(NamedTuple):
    id: str
    is_hazard: bool = False  # other hosts can observe it
    is_include: bool = False
    is_handler: bool = False
    is_flush: bool = False
    is_implicit: bool = False


class Loaded(NamedTuple):
    """A file or a role that an include brought in."""

    signature: str  # the same in every batch
    hosts: FrozenSet[int]
    tasks: Sequence[Task]
    handlers: Sequence[Task] = ()


class News(NamedTuple):
    granted: Hosts
    is_answered: bool  # the open claim is
    is_last: bool  # no more hosts will come in this round
    free: int  # forks
    is_stopped: bool = False  # since the last news; any host's next task may have changed


class Next(NamedTuple):
    task: Task
    is_needless: bool = False  # a flush that Ansible added, with no handler to run


class Intent(NamedTuple):
    """What a task's keywords come to for the hosts that are at it."""

    hosts: Hosts  # less those that pass over it
    once: int | None = None  # the first host for which it runs once
    fatal: bool = False
    throttle: int = 0
    reads: str = ""  # what needs the variables of all hosts, with its place
    limit: str = ""  # the failure limit that applies


class Ran(NamedTuple):
    results: int = 0
    failed: FrozenSet[int] = frozenset()
    is_unreachable: bool = False  # for any host
    loaded: Sequence[Loaded] = ()
    handlers: Sequence[Task] = ()  # all of the play's, if anything was loaded


class Status(NamedTuple):
    failed: FrozenSet[int]  # of all batches
    unreachable: FrozenSet[int]


class Collect(NamedTuple):
    """Take in the results and the grants that have come. -> News"""


class Wait(NamedTuple):
    """For a result or a grant."""

    or_free_fork: bool


class Ask(NamedTuple):
    """For more hosts."""

    claim: Claim


class Peek(NamedTuple):
    """At the next task of those that are not busy. -> dict[host, Next | None]"""

    hosts: Hosts


class Advance(NamedTuple):
    """Each host takes the task that was peeked at."""

    hosts: Hosts


class Finish(NamedTuple):
    """The host has no further task in this round, and no other host's failure can stop it."""

    host: int


class Start(NamedTuple):
    """The hosts' tasks, without waiting for them."""

    hosts: Hosts


class Run(NamedTuple):
    """The hosts' tasks, to their end. -> Ran"""

    hosts: Hosts
    is_shared: bool = False
    bystanders: Hosts = ()  # who are further on, and may have failed earlier


class Evaluate(NamedTuple):
    """The keywords of the task that the hosts are at. -> Intent"""

    hosts: Hosts


class Meet(NamedTuple):
    """Tell the other batches, wait for them, and take over what they did. -> Release"""

    arrival: Arrival


class Confirm(NamedTuple):
    """Which hosts are still at their task, after a meeting or a stop. -> Hosts"""

    hosts: Hosts


class Withhold(NamedTuple):
    """If the run is stopping, the task that the hosts have passed did not run for them."""

    hosts: Hosts


class Open(NamedTuple):
    """A shared step begins: until the next meeting its task may read other batches' hosts."""

    hosts: Hosts
    passed_over: Hosts  # since it runs once
    is_once: bool
    is_throttled: bool


class GetStatus(NamedTuple):
    """-> Status"""


class Fail(NamedTuple):
    hosts: Hosts


class FailFatally(NamedTuple):
    """What any_errors_fatal does to the hosts. -> whether it also ends the playbook"""

    hosts: Hosts
    failed: FrozenSet[int]


class Refuse(NamedTuple):
    """Stop the run: the host's task needs a meeting that the other batches know nothing of."""

    host: int
