"""Finds what needs the home runner, and the local tasks whose files other hosts may read."""

from __future__ import annotations

import os
import re
from typing import Iterator

from ansible import constants

from ..events import detail
from ..project import effects
from ..project.effects import COMMAND_LOOKUPS, DESTINATIONS, PATH_ARGUMENTS, PATH_IN_TEXT
from ..project.project import Project
from ..seam.callbacks import place_of, short_action
from ..seam.tasks import registered_names
from . import causes, includes
from .causes import Hazard
from .expressions import ANYTHING, AT_HOME, FILE, PASSWORD, READ, WHOLE_AT_HOME, texts_in, words_of
from .hazards import Findings, search_path_of
from .paths import matches, pattern_of, patterns_of
from .reach import PLAY_HOSTS
from .walk import Entry

READS_SOURCE = {"copy", "template", "unarchive", "script", "assemble", "synchronize"}
READS_SOURCE |= {"include_vars"}
NOT_FILES = ("/dev/", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/")
PER_HOST = {"inventory_hostname", "inventory_hostname_short", "ansible_hostname"}
LISTS_OF_HOSTS = {"groups", "hostvars", "ansible_play_hosts_all", *PLAY_HOSTS}
OF_PLUGINS = {AT_HOME: causes.LOCAL_PLUGIN, WHOLE_AT_HOME: causes.PLUGIN_OF_BATCH}
IN_PROJECT = re.compile(r"(?!\.\./)[\w.<]")


class Use:
    """The local files that a task may write and read, as patterns."""

    def __init__(self, project: Project, findings: Findings, entry: Entry, own: set[str]) -> None:
        """`own` are the variables that differ from host to host."""
        self.entry = entry
        task, action = entry.task, short_action(entry.task).rpartition(".")[2]
        is_local = effects.runs_locally(task, entry.is_on_localhost)
        self.is_local = is_local
        self.is_once = bool(task.run_once) or entry.is_on_localhost
        self.writes = effects.writes_locally(task, is_local)
        command = [task.args.get(name) for name in ("_raw_params", "cmd", "argv")]
        in_command = [
            p for text in texts_in(command) for p in PATH_IN_TEXT.findall(pattern_of(text))
        ]
        in_command = [path for path in in_command if is_local and not path.startswith(NOT_FILES)]

        def arguments(*names: str) -> list[str]:
            values = [task.args[name] for name in names if task.args.get(name)]
            return [pattern for value in values for pattern in patterns_of(value, task)]

        self.written = [*arguments(*DESTINATIONS), *in_command] if self.writes else []
        self.read = [w.partition(":")[2] for w in entry.trace if w.startswith((READ, FILE))]
        if is_local:
            self.read += [*arguments(*PATH_ARGUMENTS), *in_command]
        elif action in READS_SOURCE and not task.args.get("remote_src"):
            self.read += [p.split(" ")[0] for p in arguments("src", "file", "dir", "_raw_params")]
        local = PATH_ARGUMENTS if is_local else DESTINATIONS if self.writes else ("src", "file")
        self.variables = words_of([*map(task.args.get, local), command, task.loop])
        has_lookup = any(word.startswith(READ) for word in entry.trace)
        if has_lookup and entry.trace.keys().isdisjoint(LISTS_OF_HOSTS):
            self.variables |= words_of(
                [task.args.get(name) for name in task.args if name != "dest"]
            )
        is_apart = action in ("fetch", "tempfile") and not task.args.get("flat")
        names_own_host = (
            bool(self.read or self.writes) and findings.reach.closure(self.variables) & own
        )
        self.is_per_host = not self.is_once and bool(is_apart or names_own_host)
        self.project = project

    def reads_outside(self) -> bool:
        """Whether it reads a file that is not known to be part of the project."""
        task, project = self.entry.task, self.project
        project.enter(self.entry.play)
        kinds = ("files", "templates", "vars")
        folders = [path for kind in kinds for path in includes.directories_for(task, project, kind)]
        return any(
            pattern == ANYTHING
            or pattern.startswith(("/", "~", "*/"))
            or not matches(includes.placed(pattern, task, project), folders)
            for pattern in self.read
        )

    def names(self) -> set[str]:
        """The last part of each destination that is written out."""
        parts = ([part for part in path.split("/") if "*" not in part] for path in self.written)
        return {plain[-1] for plain in parts if plain} - {"", ".", "tmp"}


def is_named_by(writer: Use, reader: Use) -> bool:
    return any(name in path.split("/") for name in writer.names() for path in reader.read)


def managed_has_host() -> bool:
    return "host" in str(getattr(constants, "DEFAULT_MANAGED_STR", ""))


def needs_of_home(use: Use) -> Iterator[Hazard]:
    entry, project, place = use.entry, use.project, place_of(use.entry.task)
    own = (*search_path_of(entry.task), project.order.project)

    def is_outside(pattern: str) -> bool:
        is_absolute = pattern.startswith(("/", "~")) and pattern != os.devnull
        return is_absolute and not pattern.startswith(tuple(os.path.join(top, "") for top in own))

    def is_private(pattern: str) -> bool:
        """Whether a file that is written there may be unseen by other runners."""
        if pattern.startswith("/") and not project.order.shipment:
            return is_outside(pattern)
        return bool(project.order.shipment) or not IN_PROJECT.match(pattern)

    if (use.is_local and not effects.is_probe(entry.task)) or any(map(is_private, use.written)):
        yield Hazard(causes.LOCAL_TASK, place)
    passwords = [w[len(PASSWORD) :].split(" ")[0] for w in entry.trace if w.startswith(PASSWORD)]
    if any(path != os.devnull and is_private(path) for path in passwords):
        yield Hazard(causes.LOCAL_LOOKUP, place, "password")
    for name in sorted(COMMAND_LOOKUPS & entry.trace.keys()):
        if any(word.startswith(READ) for word in entry.trace):
            yield Hazard(causes.LOCAL_LOOKUP, place, name)
    for word in entry.trace:
        for prefix, cause in OF_PLUGINS.items():
            if word.startswith(prefix):
                yield Hazard(cause, place, word[len(prefix) :])
    if "template_host" in entry.trace or ("ansible_managed" in entry.trace and managed_has_host()):
        yield Hazard(causes.LOCAL_NAME, place)
    if not use.is_local and any(map(is_outside, use.read)):
        yield Hazard(causes.OUTSIDE_FILE, place)


def find(project: Project, findings: Findings, entries: list[Entry]) -> Iterator[Hazard]:
    """`entries` are in the order of the run. A writer that runs once is a meeting anyway."""
    own = set(PER_HOST)
    uses: list[Use] = []
    for entry in entries:
        use = Use(project, findings, entry, own)
        yield from needs_of_home(use)
        if use.writes or (uses and use.read):
            uses.append(use)
        if use.written:
            project.enter(entry.play)
            findings.written.update(
                os.path.join(
                    project.loader.get_basedir(), includes.placed(path, entry.task, project)
                )
                for path in use.written
                if not path.startswith("*")
            )
        if use.writes and use.is_per_host:
            own.update(registered_names(entry.task))
    if all(use.is_once or not use.writes for use in uses):
        return
    outside = {use for use in uses if use.read and use.reads_outside()}
    reported: set[str] = set()
    for index, writer in enumerate(uses):
        if writer.is_once or not writer.writes:
            continue
        # One that removes or replaces a file must also wait for those who still read it.
        others = [*uses[index + 1 :], *(use for use in uses[1:index] if is_named_by(writer, use))]
        others = [use for use in others if not (writer.is_per_host and use.is_per_host)]
        named = [use for use in others if is_named_by(writer, use)]
        is_removal = writer.entry.task.args.get("state") == "absent" and not writer.is_per_host
        earlier = uses[1:index] if is_removal else []
        readers = named or [use for use in (*others, *earlier) if use in outside]
        place = place_of(writer.entry.task)
        if readers and place not in reported:  # a role that many plays include is listed once
            reported.add(place)
            yield Hazard(causes.LOCAL_FILE, place, detail.shown_place(readers[0].entry.task))
