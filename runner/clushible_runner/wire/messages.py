"""The protocol's messages, as in include/clushible/protocol/messages.hpp.

A message is a JSON array: its kind, and then its fields in order or one object with all of them.
Both ends are tested against tests/fixtures/transcript.txt. Hosts are indexes into the targets.
"""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass, field
from typing import Any, ClassVar, Iterable, List

Ranges = List[List[int]]  # of hosts, each with its first and its last
ASKED_ONCE = "once/"  # begins the key of a request whose reply is not worth keeping
# Only at this level does a newer ssh say that a port closed before any login was tried.
TELLING_LOG_LEVEL = "-o LogLevel=VERBOSE"
KINDS: dict[str, type[Message]] = {}  # of what the controller sends


class ProtocolError(Exception):
    pass


class Message:
    """Subclasses inherit what `dataclass` would compile for each of them at each start."""

    kind: ClassVar[str]
    is_keyed: ClassVar[bool]

    def __init_subclass__(cls, kind: str, keyed: bool = False, heard: bool = False) -> None:
        cls.kind, cls.is_keyed = kind, keyed
        cls.__doc__ = cls.__doc__ or kind
        if heard:
            KINDS[kind] = cls

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


to_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, default=vars).encode


def encode(message: Message) -> str:
    fields = vars(message)
    return to_json([message.kind, fields] if message.is_keyed else [message.kind, *fields.values()])


def build(form: Any, name: str, values: Any) -> Any:
    names = [part.name for part in dataclasses.fields(form)]
    for key in names:
        if not isinstance(values, dict) or key not in values:
            raise ProtocolError(f"the message '{name}' lacks '{key}'")
    return form(*(values[key] for key in names))


def decode(line: bytes | str) -> Message:
    kind, *values = json.loads(line)
    form: Any = KINDS.get(kind)
    if not form:
        raise ProtocolError(f"'{kind}' is no message to a runner")
    names = [part.name for part in dataclasses.fields(form)]
    message: Message = build(form, kind, values[0] if form.is_keyed else dict(zip(names, values)))
    return message


def to_ranges(numbers: Iterable[int], keep_order: bool = False) -> Ranges:
    ranges: Ranges = []
    for number in numbers if keep_order else sorted(numbers):
        if ranges and ranges[-1][1] == number - 1:
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    return ranges


def from_ranges(ranges: Ranges) -> list[int]:
    return [number for first, last in ranges for number in range(first, last + 1)]


# The launcher


@dataclass(eq=False, repr=False)
class Open(Message, kind="open", keyed=True, heard=True):
    project: str
    program: str
    vault_file: str
    arguments: list[str]
    lease: float  # in seconds, as is the timeout
    task_timeout: float
    accelerate: bool
    mitogen: bool
    known_files: dict[str, str]
    shipment: dict[str, Any] | None
    inquiry: dict[str, Any]  # as in include/clushible/messages/inquiry.hpp
    environment: dict[str, str]
    no_limit: bool
    has_peers: bool
    began: float  # the run, in Unix time


@dataclass(eq=False, repr=False)
class Beat(Message, kind="beat", heard=True):
    sent: float


@dataclass(eq=False, repr=False)
class Archive(Message, kind="archive", heard=True):
    """The shipment in base64; without it, the request for it."""

    content: str | None


@dataclass(eq=False, repr=False)
class Probe(Message, kind="probe", keyed=True):
    cores: float
    memory: int
    descriptors: int
    speed: float
    processes: int  # and threads, that it may still start


@dataclass(eq=False, repr=False)
class Request(Message, kind="request", keyed=True):
    topic: str
    key: str = ""
    text: str = ""
    echo: bool = False
    piped: bool = False
    id: int = 0  # given by the launcher


@dataclass(eq=False, repr=False)
class Reply(Message, kind="reply", keyed=True, heard=True):
    id: int
    value: Any


@dataclass(eq=False, repr=False)
class Refusal(Message, kind="refusal", keyed=True):
    text: str
    status: int


@dataclass(eq=False, repr=False)
class Stopped(Message, kind="stopped"):
    reason: str


@dataclass(eq=False, repr=False)
class ProjectListed(Message, kind="listed", keyed=True):
    listing: str
    files: dict[str, str]


@dataclass(eq=False, repr=False)
class FilesRead(Message, kind="read", keyed=True):
    files: dict[str, str]


@dataclass(eq=False, repr=False)
class FilesEdited(Message, kind="edited", keyed=True):
    paths: list[str]


@dataclass(eq=False, repr=False)
class Closed(Message, kind="closed"):
    pass


# The zygote


@dataclass(eq=False, repr=False)
class Version(Message, kind="ansible", keyed=True):
    version: str
    mode: str
    reason: str  # why the mode is not the full one, or else the self-test's verdict if it had one
    hashing: str = ""  # equal where sets have the same order


@dataclass(eq=False, repr=False)
class Parsed(Message, kind="parsed", keyed=True):
    warnings: list[str]


@dataclass(eq=False, repr=False)
class Snapshot(Message, kind="snapshot"):
    parcel: str


@dataclass(eq=False, repr=False)
class Describe(Message, kind="describe", heard=True):
    limit: str


@dataclass(eq=False, repr=False)
class Inventory(Message, kind="inventory", keyed=True):
    hosts: list[str]
    groups: dict[str, Ranges]
    limit: list[str] | None


@dataclass(eq=False, repr=False)
class Targets(Message, kind="survey", heard=True):
    names: list[str]


@dataclass(eq=False, repr=False)
class Survey(Message, kind="survey", keyed=True):
    hazards: list[dict[str, Any]]
    tasks: int
    forks: int
    may_delegate: bool = True
    listing: str = ""  # what Ansible printed, if it was asked for a listing
    ties: list[dict[str, Any]] = field(default_factory=list)
    reads_inventory: bool = True
    handlers: list[tuple[str, str]] = field(default_factory=list)
    roles: list[tuple[str, Ranges]] = field(default_factory=list)
    uses_sets: bool = False
    has_callbacks: bool = False
    loaded: dict[str, str] = field(default_factory=dict)
    view: str = ""  # as in localhost/comparisons.py


@dataclass(eq=False, repr=False)
class ProbeHosts(Message, kind="probe hosts", keyed=True, heard=True):
    id: int
    hosts: list[str]
    command: str
    fresh: bool  # with new logins, and not over connections that are open
    limit: float  # in seconds for each host; zero leaves it to Ansible's timeout


@dataclass(eq=False, repr=False)
class HostsProbed(Message, kind="hosts probed", keyed=True):
    id: int
    # Whether the command ran, and its output or else ssh's complaint.
    answers: dict[str, tuple[bool, str]]


@dataclass(eq=False, repr=False)
class Doctor(Message, kind="doctor", heard=True):
    sample: list[str]


@dataclass(eq=False, repr=False)
class DoctorChecks(Message, kind="doctor checks", keyed=True):
    forks: int
    pings: dict[str, tuple[str, str]] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)
    opened: list[str] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Start(Message, kind="batch", keyed=True, heard=True):
    run: str
    attempt: int
    split: str
    wave: int
    forks: int
    sure_forks: int  # the others need a core to spare
    limit: Ranges
    bystanders: Ranges = field(default_factory=list)
    down: Ranges = field(default_factory=list)
    leaders: Ranges = field(default_factory=list)
    remembers: bool = False
    meets: bool = False
    runners: list[str] = field(default_factory=list)
    runner: str = ""
    home: str = ""
    surveyor: str = ""
    view: str = ""  # from its survey
    kept: Ranges = field(default_factory=list)  # by placement rules, from the home runner
    stream: str = ""  # to the site's callbacks: "live" or "held"


@dataclass(eq=False, repr=False)
class Serve(Message, kind="serve", heard=True):
    """From the launcher, at the first letter from another runner."""


# The site's callbacks


@dataclass(eq=False, repr=False)
class Callbacks(Message, kind="callbacks", keyed=True, heard=True):
    has_colour: bool
    columns: int
    is_joined: bool


@dataclass(eq=False, repr=False)
class Ready(Message, kind="ready"):
    pass


@dataclass(eq=False, repr=False)
class Output(Message, kind="output"):
    is_error: bool
    text: str


@dataclass(eq=False, repr=False)
class Written(Message, kind="written", heard=True):
    pass


@dataclass(eq=False, repr=False)
class End(Message, kind="end of results", heard=True):
    pass


@dataclass(eq=False, repr=False)
class Played(Message, kind="played"):
    fault: str


# A batch and the scheduler


@dataclass(eq=False, repr=False)
class Claim(Message, kind="claim", keyed=True):
    round: int
    count: int
    closing: bool  # none of the batch's hosts can finish before it has all
    hosts: Ranges | None = None  # of the whole round, in the first claim on it


@dataclass(eq=False, repr=False)
class Grant(Message, kind="grant", keyed=True, heard=True):
    hosts: list[int]
    last: bool
    owed: list[tuple[int, str, str, bool]]  # a host, a task's name and play, and if it is a handler


@dataclass
class Tally:
    failed: int
    failed_if_exceeded: int
    left: int
    breaks: bool
    size: int
    percentage: float | None


@dataclass(eq=False, repr=False)
class Arrival(Message, kind="arrive", keyed=True):
    key: list[int]
    status: list[list[int]] = field(default_factory=list)
    effects: str = ""
    count: int = 0
    once: int | None = None
    fatal: bool = False
    throttle: int = 0
    queue: list[list[int]] = field(default_factory=list)
    ends_step: bool = False
    troubled: bool = False
    flushes: bool = False
    files: list[tuple[int, str]] = field(default_factory=list)
    tally: Tally | None = None
    reads: str = ""
    limit: str = ""


@dataclass(eq=False, repr=False)
class Release(Message, kind="release", keyed=True, heard=True):
    key: list[int]
    status: list[list[int]] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)
    count: int = 0
    last: int | None = None
    throttled: bool = False
    flushes: bool = False
    fatal: bool = False
    files: list[str] = field(default_factory=list)
    exceeded: bool = False
    breaks: bool = False
    stops: bool = False


@dataclass(eq=False, repr=False)
class Reached(Message, kind="reached", keyed=True):
    key: list[int]
    granted: int


@dataclass(eq=False, repr=False)
class Mark(Message, kind="mark", heard=True):
    key: list[int]


@dataclass(eq=False, repr=False)
class Turn(Message, kind="turn", heard=True):
    host: int


@dataclass(eq=False, repr=False)
class Turned(Message, kind="turned"):
    host: int


@dataclass(eq=False, repr=False)
class Query(Message, kind="query", keyed=True, heard=True):
    id: int
    question: str


@dataclass(eq=False, repr=False)
class Answer(Message, kind="answer", keyed=True):
    id: int
    parcel: str


@dataclass(eq=False, repr=False)
class Halt(Message, kind="halt", heard=True):
    runs_always: bool


@dataclass(eq=False, repr=False)
class Done(Message, kind="done"):
    host: int
    ending: str
    reason: str
    counters: list[int]


@dataclass(eq=False, repr=False)
class Recap(Message, kind="recap", keyed=True):
    unmatched: Ranges
    spared: Ranges
    stats: str
    status: int = 0


@dataclass(eq=False, repr=False)
class Shared(Message, kind="shared"):
    digests: list[tuple[int, str]]


@dataclass(eq=False, repr=False)
class Rebooted(Message, kind="rebooted"):
    host: int


@dataclass(eq=False, repr=False)
class Aside(Message, kind="aside"):
    """What has happened to a bystander, which has no results in the report."""

    text: str


@dataclass(eq=False, repr=False)
class Abort(Message, kind="abort"):
    reason: str
    status: int = 1


@dataclass(eq=False, repr=False)
class Remark(Message, kind="remark"):
    """For `-v`."""

    text: str


@dataclass(eq=False, repr=False)
class Fault(Message, kind="fault"):
    reason: str


# A batch's events. A task's number counts the batch's TaskSeen.


@dataclass(eq=False, repr=False)
class TaskSeen(Message, kind="task"):
    name: str
    place: str
    action: str
    play: str
    is_handler: bool
    notifies: bool
    shown_name: str


@dataclass(eq=False, repr=False)
class TaskStarted(Message, kind="start"):
    host: int
    task: int


@dataclass(eq=False, repr=False)
class TaskFinished(Message, kind="end"):
    host: int
    task: int
    outcome: str
    detail: dict[str, Any]


@dataclass(eq=False, repr=False)
class HandlerNotified(Message, kind="notify"):
    host: int
    handler: int


@dataclass(eq=False, repr=False)
class Notice(Message, kind="notice"):
    """A warning or an error that is part of no result."""

    text: str


@dataclass(eq=False, repr=False)
class Printed(Message, kind="printed"):
    lines: str
