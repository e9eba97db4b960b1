"""The actions that the state machine yields, and the plain values that it is sent back.

Hosts are indexes into the targets. `-> Type` in an action's docstring is what it is sent back.
"""

from __future__ import annotations

from typing import Any, FrozenSet, Generator, NamedTuple, Sequence, TypeVar

from ..wire.messages import Arrival, Claim

Result = TypeVar("Result")
Script = Generator[Any, Any, Result]
Hosts = Sequence[int]


class Task(NamedTuple):
    id: str
    is_hazard: bool = False  # hosts can observe each other through it, as with run_once
    is_include: bool = False
    is_handler: bool = False
    is_flush: bool = False  # meta: flush_handlers
    is_implicit: bool = False  # added by Ansible, not written in the playbook
    traits: int = 0  # as in order.py


class Loaded(NamedTuple):
    """A file or a role that an include brought in."""

    signature: str  # the same in every batch, and different for each file of one step
    hosts: FrozenSet[int]
    tasks: Sequence[Task]
    handlers: Sequence[Task] = ()


class News(NamedTuple):
    """What has happened since the last `Collect`."""

    granted: Hosts
    is_answered: bool  # the controller has answered the open claim
    is_last: bool  # no more hosts will come in this round
    free: int  # idle forks
    is_stopped: bool = False  # the run is stopping, so any host's next task may have changed
    mark: Sequence[
        int
    ] = ()  # all hosts have finished the tasks before it; it starts with the round


class Next(NamedTuple):
    """A host's next task."""

    task: Task
    is_needless: bool = False  # a flush that Ansible added, with no handler to run
    changes: int = 0  # the host's count of changed tasks
    may_share: bool = False  # its files with other hosts
    may_have_shared: bool = False  # the same of the task before, which the node may know by now


class Intent(NamedTuple):
    """A task's keywords, evaluated for the hosts that have reached it."""

    hosts: Hosts  # without those that skip it because its role has already run
    once: int | None = None  # the first host for which run_once is true
    fatal: bool = False  # a failure ends the play for all hosts
    throttle: int = 0
    reads: str = ""  # the hazard that needs all hosts' variables, with its file and line
    limit: str = ""  # any_errors_fatal or max_fail_percentage, if one covers it


class Ran(NamedTuple):
    """The outcome of a `Run`."""

    results: int = 0
    failed: FrozenSet[int] = frozenset()
    is_unreachable: bool = False  # for any host
    loaded: Sequence[Loaded] = ()
    handlers: Sequence[Task] = ()  # all of the play's, if anything was loaded


class Status(NamedTuple):
    failed: FrozenSet[int]  # of all batches
    unreachable: FrozenSet[int]


class Collect(NamedTuple):
    """Process the task results and the grants that have arrived. -> News"""


class Wait(NamedTuple):
    """Block until a task result, a grant or a new mark arrives."""

    or_free_fork: bool


class Ask(NamedTuple):
    """Ask the controller for more hosts."""

    claim: Claim


class Tell(NamedTuple):
    """Tell the controller that this batch's hosts have finished all tasks before the key."""

    key: Sequence[int]


class Peek(NamedTuple):
    """Look up the next task of each host that is not busy. -> dict[host, Next | None]"""

    hosts: Hosts


class Advance(NamedTuple):
    """Move each host's place in the play to the task that `Peek` found."""

    hosts: Hosts


class Finish(NamedTuple):
    """The host is done with this round: it has no task left, and no failure limit can stop it."""

    host: int


class Start(NamedTuple):
    """Start the hosts' tasks, and do not wait for them."""

    hosts: Hosts


class Run(NamedTuple):
    """Run the hosts' tasks, and wait for all results. -> Ran"""

    hosts: Hosts
    is_shared: bool = False
    sitting_out: Hosts = ()  # hosts that skip this step; older Ansibles count their failures


class Evaluate(NamedTuple):
    """Evaluate the keywords of the hosts' next task. -> Intent"""

    hosts: Hosts


class Meet(NamedTuple):
    """A barrier: wait for all batches, and apply the effects of their tasks. -> Release"""

    arrival: Arrival


class Confirm(NamedTuple):
    """Find the hosts whose next task is still the same, after a meeting or a stop. -> Hosts"""

    hosts: Hosts


class Withhold(NamedTuple):
    """The hosts moved past a task that did not run. During a stop, mark them as cut short."""

    hosts: Hosts


class Open(NamedTuple):
    """Begin a shared step: until the next meeting, its task may read other batches' hosts."""

    hosts: Hosts
    passed_over: Hosts  # hosts that skip the task because of run_once
    is_once: bool
    is_throttled: bool


class GetStatus(NamedTuple):
    """Look up the failed and the unreachable hosts. -> Status"""


class Fail(NamedTuple):
    """Mark the hosts as failed, as max_fail_percentage does."""

    hosts: Hosts


class FailFatally(NamedTuple):
    """Apply any_errors_fatal to the hosts. -> bool, whether that also ends the playbook"""

    hosts: Hosts
    failed: FrozenSet[int]


class Refuse(NamedTuple):
    """Stop the run: the host's task needs a meeting that the other batches will not come to."""

    host: int
