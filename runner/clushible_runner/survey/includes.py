"""The tasks that a dynamic include may load, parsed ahead of the run by Ansible's own parser."""

from __future__ import annotations

import os
from typing import Any

from ansible import constants

from ..project.project import Project
from ..seam import api, values
from ..seam.callbacks import place_of, short_action
from . import paths
from .expressions import ANYTHING, is_template
from .paths import is_computed, matches


def placed(pattern: str, task: Any, project: Project) -> str:
    known: dict[str, str] = {"playbook_dir": project.loader.get_basedir()}
    if role := api.Task.role(task):
        known["role_path"] = api.Role.role_path(role)
    sources = project.sources()
    if len(sources) == 1 and os.path.isfile(sources[0]):
        known["inventory_dir"] = os.path.dirname(sources[0])
    pattern = project.loader.path_dwim(pattern) if pattern.startswith("/") else pattern
    return paths.placed(pattern, known)


def files_named_by(task: Any, project: Project) -> list[str]:
    """Patterns for the argument of an include."""
    name = task.args.get("_raw_params") or task.args.get("file") or task.args.get("dir")
    return [placed(pattern, task, project) for pattern in paths.patterns_of(name, task)]


def directories_for(task: Any, project: Project, kind: str) -> list[str]:
    bases = [os.path.dirname(place_of(task)), *task.get_search_path()]
    bases.append(project.loader.get_basedir())
    return [path for base in bases for path in (os.path.join(base, kind), base)]


def task_files(task: Any, project: Project) -> list[str]:
    directories, found = directories_for(task, project, "tasks"), []
    own = place_of(task).rpartition(":")[0]
    for pattern in files_named_by(task, project):
        if pattern == ANYTHING:
            homes = {home for home in directories if os.path.basename(home) == "tasks"}
            directories += [below for home in homes for below, _, _ in os.walk(home)]
        for path in matches(pattern, directories):
            if not is_computed(pattern) or (path.endswith((".yml", ".yaml")) and path != own):
                found.append(path)
    return list(dict.fromkeys(found))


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
    homes = [os.path.join(project.loader.get_basedir(), "roles"), *constants.DEFAULT_ROLES_PATH]
    names: list[str] = []
    for pattern in paths.patterns_of(written, task):
        pattern = placed(pattern, task, project)
        names += (
            filter(os.path.isdir, matches(pattern, homes)) if is_computed(pattern) else [pattern]
        )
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
    """The blocks of every candidate, or None if none was found that parses."""
    is_role = short_action(task) == "include_role"
    return (load_roles if is_role else load_files)(task, play, project)
