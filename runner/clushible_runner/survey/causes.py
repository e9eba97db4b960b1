"""The kinds of hazard. Each carries all that the survey, a batch or the controller asks of it."""

from __future__ import annotations

import dataclasses
from typing import Any

from ..events import detail


@dataclasses.dataclass(frozen=True)
class Cause:
    kind: str  # for `lint --json`
    what: str  # a hazard's subject fills the {}
    consequence: str
    remedy: str = "meeting"  # as `messages::Remedy` of the controller
    # The free strategies ignore some keywords, and have no moment at which to meet for others.
    under_free: str = "same"  # or "ignored", or "whole"
    needs_all_hosts: bool = False  # it would silently lack the values of a lost runner's hosts
    counts_failures: bool = False
    hides_tasks: bool = False  # from the survey
    regroups: bool = False  # it may change who is in a later play


@dataclasses.dataclass(frozen=True)
class Hazard:
    cause: Cause
    where: str
    subject: str = ""
    source: str = ""  # the variable or the template that holds it

    @property
    def what(self) -> str:
        return self.cause.what.format(self.subject)

    def report(self) -> dict[str, Any]:
        cause, where = self.cause, detail.within_project(self.where)
        shared = ("kind", "consequence", "remedy", "counts_failures")
        properties = {name: getattr(cause, name) for name in shared}
        return {"where": where, "what": self.what, "cause": self.source, **properties}


def whole(what: str, **properties: Any) -> Cause:
    return Cause("whole", what, "cannot be shared between batches", "whole", **properties)


def at_home(what: str) -> Cause:
    return Cause("home", what, "is left to the home runner", "home")


COUNTED, JUDGED = "is counted over all hosts", "is judged over all hosts"
ONCE, HANDED = "runs once, when all batches have arrived", "is handed to all batches"
LOOKED_AT = "is looked at when all batches have arrived"

LATER_PLAY = Cause("order", "a later play", "starts when all hosts have finished the one before")
SERIAL = Cause("serial", "serial", COUNTED)
THROTTLE = Cause("throttle", "throttle", COUNTED, under_free="whole")
ANY_ERRORS_FATAL = Cause(
    "limit", "any_errors_fatal", JUDGED, under_free="ignored", counts_failures=True
)
MAX_FAIL_PERCENTAGE = Cause("limit", "max_fail_percentage", JUDGED, counts_failures=True)
RUN_ONCE = Cause("once", "run_once", ONCE, under_free="whole")
BYPASSES_HOST_LOOP = Cause("once", "{}", ONCE, under_free="whole")
COMPUTED_ACTION = Cause(
    "once",
    "an action that is chosen at run time",
    ONCE,
    under_free="whole",
    hides_tasks=True,
    regroups=True,
)
READ = Cause("reads", "{}", "is read when all batches have arrived", needs_all_hosts=True)
READ_OF_DELEGATE = dataclasses.replace(READ, under_free="whole")
GROUP_BY = Cause("shares", "group_by", HANDED, under_free="whole", needs_all_hosts=True)
SET_STATS = Cause("shares", "set_stats", HANDED)
DELEGATE_FACTS = Cause("shares", "delegate_facts", HANDED, needs_all_hosts=True)
RETRY_FILE = Cause("shares", "the list of failed hosts for the retry file", HANDED)
LOCAL_FILE = Cause("shares", "a local file that {} may read", HANDED)
COMPUTED_INCLUDE = Cause(
    "include",
    "an include that is only known at run time",
    LOOKED_AT,
    under_free="ignored",
    hides_tasks=True,
    regroups=True,
)
CHOSEN_INCLUDE = Cause("include", "an include that differs between hosts", LOOKED_AT)

SINGLES_OUT = Cause(
    "waits", "a task that singles hosts out", "makes all hosts wait before and after it", "order"
)
MAY_WATCH = dataclasses.replace(SINGLES_OUT, what="a task that may watch other hosts")
SHARED_FILES = Cause(
    "waits",
    "a task with a file behind a link, a network mount or an export",
    "makes a host wait before and after it",
    "order",
)
SEES_NAMED = Cause(
    "waits", "a task that can see other hosts", "waits until all have come as far", "order"
)
SEES_CHANGED = dataclasses.replace(
    SEES_NAMED, consequence="waits until all have come as far, on a host that has changed"
)

LOCAL_TASK = at_home("a local task")
LOCAL_LOOKUP = at_home("the lookup '{}'")
LOCAL_PLUGIN = at_home("{}")
LOCAL_NAME = at_home("the name of localhost in a template")
OUTSIDE_FILE = at_home("a file outside the project")
FACT_CACHE = at_home("a fact cache on a runner's own disk")

REFRESH_INVENTORY = whole("meta: refresh_inventory", regroups=True)
UNKNOWN_HOSTS = whole("an add_host whose names are only known at run time")
PUBLIC_ROLE = whole("a public include_role that not every host may run")
BORROWED_HANDLER = whole("the handler '{}', which only some hosts' include_role may bring,")
STRATEGY = whole("the strategy '{}'", hides_tasks=True)
UNDER_FREE = whole("{} under a free strategy")
PLUGIN_OF_BATCH = whole("{}")  # it needs both its batch and the home runner
UNDER_MITOGEN = whole("a local task under Mitogen")
SURVEY_FAILED = whole("a playbook that the survey fails on ({})")
LOCALHOST_PLAY = Cause(
    "skipped", "hosts: localhost", "is skipped unless localhost is a target", "notice"
)
