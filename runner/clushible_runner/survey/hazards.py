"""What about a task lets hosts observe each other. The survey and the batches ask the same way."""

from __future__ import annotations

from typing import Any

from ansible.plugins.loader import action_loader

from ..coordination.order import Traits
from ..events import detail
from ..project.effects import LOCAL_NAMES
from ..seam import api
from ..seam.callbacks import meta_of, place_of, short_action
from . import causes
from .causes import Cause, Hazard
from .expressions import FILE, FILE_LOOKUPS, NAMED, OF_HOST, PASSWORD, PLUGIN, READ, UNREADABLE
from .expressions import is_template, words_of
from .paths import pattern_of, patterns_of, templates_like
from .reach import Reach
from .reading import Reading

METAS_OF_ONE_HOST = {"noop", "reset_connection", "end_host", "end_role"}
METAS_OF_ONE_HOST |= {"role_complete", "flush_handlers"}
LOOP_WORDS = {"template": FILE, "password": PASSWORD, "vars": NAMED, "first_found": READ}
LOOP_WORDS.update(dict.fromkeys(FILE_LOOKUPS, READ))
EXPRESSIONS = ("when", "changed_when", "failed_when", "until")
TEMPLATED = ["action", "args", "name", "loop", "delegate_to", "environment", "module_defaults"]
TEMPLATED += ["become", "become_user", "remote_user", "notify", "retries", "delay", "run_once"]
TEMPLATED += ["ignore_errors", "check_mode", "no_log", "throttle", "connection", "timeout"]


def bypasses_host_loop(task: Any, name: Any) -> bool:
    """Whether the action itself runs for the first host only."""
    meta = meta_of(task)
    if meta:
        return meta not in METAS_OF_ONE_HOST
    if is_template(name):
        return False
    action = action_loader.get(name, class_only=True, collection_list=task.collections)
    return bool(getattr(action, "BYPASS_HOST_LOOP", False))


def search_path_of(task: Any) -> tuple[str, ...]:
    loader = api.Task.loader(task)
    return (*task.get_search_path(), loader.get_basedir() if loader else ".")


def source_of(read: str, trace: dict[str, str], task: Any) -> str:
    """Such as "hostvars[...].ip in the template hosts.j2"."""
    spelled, holder = read.replace(".", "[...]."), trace[read]
    if holder.startswith(OF_HOST):
        holder = trace[holder]
    if holder.startswith(FILE):
        path = templates_like(holder[len(FILE) :], search_path_of(task))[0]
        return f"{spelled} in the template {detail.within_project(path)}"
    if holder:
        return f"{spelled} in the variable {holder.rpartition('.')[2]}"
    return spelled if "." in read else ""


class Findings:
    """The survey's result. Tasks are known by their place, which every process agrees on."""

    def __init__(self) -> None:
        self.reach = Reach()
        self.hazards: list[Hazard] = []
        self.leads_to_hazard: set[str] = set()  # includes, and writers of local files
        self.surveyed: set[str] = {""}
        self.plays_with_hazardous_handlers: set[int] = set()
        self.is_complete = True
        self.may_delegate = False  # one host's task may run on another, other than localhost
        self.last_play = -1  # of those that may select a target
        self.actions: set[str] = set()
        self.reading = Reading()
        self.reads_inventory = True  # a host may read another's inventory variables
        self.writes_locally = True  # a file on the runner that changes may be its own output
        self.written: set[str] = set()  # patterns of those that it names
        self.handlers: set[tuple[str, str]] = set()  # each one's name and play
        self.roles: dict[str, set[str]] = {}  # the hosts that may run each, by its folder
        self.traits: dict[str, Traits] = {}  # of tasks, as far as their order matters
        self.files: dict[str, set[str]] = {}  # of tasks, where it matters whether hosts share them
        self.plays_with_singling_handlers: set[int] = set()
        self.uses_sets = False
        self.loaded: dict[str, str] = {}  # digests, by what a message calls each
        self.compared: set[str] = set()  # the paths that those cover
        self.unmatched_tags: list[str] = []
        self.tasks = 0.0  # about how many a target has

    @property
    def names_localhost(self) -> bool:
        return any(hazard.cause == causes.LOCAL_NAME for hazard in self.hazards)

    def report(self) -> list[dict[str, Any]]:
        return [hazard.report() for hazard in dict.fromkeys(self.hazards)]

    def needs_meeting(self, task: Any, play_number: int) -> bool:
        if meta_of(task) == "flush_handlers" and play_number in self.plays_with_hazardous_handlers:
            return True
        return bool(self.of(task)) or (not task.implicit and place_of(task) in self.leads_to_hazard)

    def traits_of(self, task: Any, play_number: int) -> Traits:
        if meta_of(task) == "flush_handlers":
            singles = play_number in self.plays_with_singling_handlers
            return Traits.SINGLES if singles else Traits.NONE
        if task.implicit or not task.get_ds():
            return Traits.NONE
        return self.traits.get(place_of(task), Traits.UNKNOWN)

    def words(self, task: Any) -> set[str]:
        return set(self.trace(task))

    def trace(self, task: Any) -> dict[str, str]:
        """Each word that the task can reach, with the word that leads to it."""
        action = short_action(task)
        words = words_of([getattr(task, name) for name in TEMPLATED])
        words |= words_of([getattr(task, name) for name in EXPRESSIONS], bare=True)
        words |= {action, str(task.loop_with)} | self.reach.connection_words
        words.add(f"{PLUGIN}action {getattr(task, 'resolved_action', None) or task.action}")
        words |= {f"{PLUGIN}lookup {task.loop_with}"} if task.loop_with else set()
        if task.loop_control:
            words |= words_of(task.loop_control.label)
            words |= words_of(getattr(task.loop_control, "break_when", None), bare=True)
        if action in ("assert", "debug"):
            words |= words_of([task.args.get("that"), task.args.get("var")], bare=True)
        if prefix := LOOP_WORDS.get(str(task.loop_with).rpartition(".")[2]):
            terms = task.loop if isinstance(task.loop, list) else [task.loop]
            words |= {prefix + pattern_of(term) for term in terms}
        if action.endswith("template"):
            words |= {FILE + pattern for pattern in patterns_of(task.args.get("src"), task)}
            if "variable_start_string" in task.args or "block_start_string" in task.args:
                words |= UNREADABLE
        if task.delegate_to and task.delegate_to not in LOCAL_NAMES:
            # The delegate is reached with its own variables, which a task may have set.
            words |= {f"hostvars.{name}" for name in self.reach.connection_inputs()}
        return self.reach.trace(words, search_path_of(task))

    def of(self, task: Any, trace: dict[str, str] | None = None) -> list[Hazard]:
        if task.implicit:
            return []
        action, meta = short_action(task), meta_of(task)
        trace = trace or self.trace(task)
        read, found = self.reach.shared_read(trace), []

        def add(cause: Cause, subject: str = "", source: str = "") -> None:
            found.append(Hazard(cause, place_of(task), subject, source))

        if meta == "refresh_inventory":
            add(causes.REFRESH_INVENTORY)
        elif bypasses_host_loop(task, task.action):
            add(causes.BYPASSES_HOST_LOOP, f"meta: {meta}" if meta else action)
        elif task.run_once and not meta:
            add(causes.RUN_ONCE)
        elif is_template(task.action):
            add(causes.COMPUTED_ACTION)
        if task.any_errors_fatal:
            add(causes.ANY_ERRORS_FATAL)
        if task.throttle and not meta:
            add(causes.THROTTLE)
        if action in ("group_by", "set_stats"):
            add(causes.GROUP_BY if action == "group_by" else causes.SET_STATS)
        if task.delegate_to and task.delegate_facts:
            add(causes.DELEGATE_FACTS)
        if action == "include_role" and task.public and (task.when or task.loop):
            add(causes.PUBLIC_ROLE)
        if read:
            is_delegated = task.delegate_to and task.delegate_to not in LOCAL_NAMES
            cause = causes.READ_OF_DELEGATE if is_delegated else causes.READ
            add(cause, read.partition(".")[0], source_of(read, trace, task))
        return found
