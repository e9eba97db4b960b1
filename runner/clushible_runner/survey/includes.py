"""The tasks that a dynamic include may load, parsed ahead of the run by Ansible's own parser."""

from __future__ import annotations

import glob
import os
import re
from typing import Any

from ansible import constants

from ..project.project import Project
from ..seam import api, values
from ..seam.callbacks import place_of, short_action
from .reach import is_template

DIRECTORY = re.compile(r"\{\{\s*(playbook_dir|role_path|inventory_dir)\s*\}\}")


def file_named_by(task: Any, project: Project) -> str:
    """The argument of an include, with the directories that are the same for all hosts put in."""
    known: dict[str, str] = {"playbook_dir": project.loader.get_basedir()}
    if role := api.Task.role(task):
        known["role_path"] = api.Role.role_path(role)
    sources = project.sources()
    if len(sources) == 1 and os.path.isfile(sources[0]):
        known["inventory_dir"] = os.path.dirname(sources[0])
    name = str(task.args.get("_raw_params") or task.args.get("file") or task.args.get("dir"))
    name = project.loader.path_dwim(name) if name.startswith("/") else name
    return DIRECTORY.sub(lambda m: os.path.abspath(known[m[1]]) if m[1] in known else m[0], name)


def as_pattern(name: Any) -> str:
    return "*".join(map(glob.escape, re.split(r"\{\{.*?\}\}|\{%.*%\}", str(name))))


def matches(name: Any, directories: list[str]) -> list[str]:
    patterns = (os.path.join(glob.escape(base), as_pattern(name)) for base in directories)
    return sorted({os.path.abspath(path) for pattern in patterns for path in glob.glob(pattern)})


def directories_for(task: Any, project: Project, kind: str) -> list[str]:
    bases = [os.path.dirname(place_of(task)), *task.get_search_path()]
    bases.append(project.loader.get_basedir())
    return [path for base in bases for path in (os.path.join(base, kind), base)]


def task_files(task: Any, project: Project) -> list[str]:
    name, directories = file_named_by(task, project), directories_for(task, project, "tasks")
    if not is_template(name):
        return matches(name, directories)
    if as_pattern(name) == "*":
        homes = {home for home in directories if os.path.basename(home) == "tasks"}
        directories += [below for home in homes for below, _, _ in os.walk(home)]
    own = place_of(task).rpartition(":")[0]
    return [p for p in matches(name, directories) if p.endswith((".yml", ".yaml")) and p != own]


def load_files(task: Any, play: Any, project: Project) -> list[Any] | None:
    blocks: list[Any] | None = None
    for path in filter(os.path.isfile, task_files(task, project)):
        try:
            data = values.load_trusted(project.loader, path)
            if data and any("hosts" in entry or "import_playbook" in entry for entry in data):
                continue
            loaded = api.blocks.load_list_of_blocks(
                data or [],
                play=play,
                parent_block=task.copy(exclude_tasks=True).build_parent_block(),
                role=api.Task.role(task),
                use_handlers=isinstance(task, api.Handler.itself),
                loader=project.loader,
                variable_manager=project.variables,
            )
        except Exception:
            continue  # not a task file, or one whose error belongs to the host that includes it
        blocks = (blocks or []) + loaded
    return blocks


def load_roles(task: Any, play: Any, project: Project) -> list[Any] | None:
    written = api.IncludeRole.role_name(task)
    names = [written]
    if "*" in as_pattern(written):
        homes = [os.path.join(project.loader.get_basedir(), "roles"), *constants.DEFAULT_ROLES_PATH]
        names = list(filter(os.path.isdir, matches(written, homes)))
    blocks: list[Any] | None = None
    for name in names:
        include = task.copy(exclude_tasks=True)
        api.IncludeRole.role_name.set(include, name)
        try:
            loaded, _ = include.get_block_list(play, project.variables, project.loader)
        except Exception:
            return None
        blocks = (blocks or []) + loaded
    return blocks


def is_guess(task: Any) -> bool:
    """Whether `load` chose a role's files without the variables of a host."""
    return any(map(is_template, api.IncludeRole.from_files(task, {}).values()))


def load(task: Any, play: Any, project: Project) -> list[Any] | None:
    """Blocks, or None if there is no telling what the include will load."""
    is_role = short_action(task) == "include_role"
    return (load_roles if is_role else load_files)(task, play, project)
