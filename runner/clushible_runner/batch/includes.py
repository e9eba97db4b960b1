"""Sees what each include loads, so that those tasks can be given their places."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from typing import Any, Callable

from ..events.text import plain
from ..project.project import Project
from ..seam import api


@dataclasses.dataclass
class Included:
    signature: str
    hosts: list[str]
    tasks: list[Any]
    handlers: list[Any]


def in_loop_order(by_host: list[list[Any]]) -> list[Any]:
    """Joins the files that each host includes, so that every host keeps the order of its loop.

    Ansible takes the order of whichever result came first, which would depend on the batch.
    """
    whole: list[Any] = []
    for files in by_host:
        at = 0
        pending: list[Any] = []
        for file in files:
            if file in whole[at:]:
                at = whole.index(file, at)
                api.IncludedFile.hosts(whole[at]).extend(api.IncludedFile.hosts(file))
                api.IncludedFile.results(whole[at]).extend(api.IncludedFile.results(file))
                whole[at:at] = pending
                at, pending = at + len(pending) + 1, []
            else:
                pending.append(file)
        whole += pending
    return whole


def signature_of(project: Project, file: Any) -> str:
    """The same on every runner, though each has its own `omit` and copy of a shipment."""
    parts = api.IncludedFile.filename, api.IncludedFile.args, api.IncludedFile.vars
    identity = plain([part(file) for part in parts])
    text = json.dumps(identity, sort_keys=True, ensure_ascii=False)
    if api.RELEASE < (2, 19):
        text = text.replace(api.Variables.omit_token(project.variables), "")
    text = text.replace(project.shipped_copy, "")
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


class Includes:
    def __init__(self, project: Project, listener: Callable[[Included], None]) -> None:
        self.project = project
        self.listener = listener
        self.loading: Any = None

    def install(self) -> None:
        api.Strategy.copy_included_file.wrap(self.copy_include)
        api.Strategy.load_included_file.wrap(self.load_file)
        api.IncludeRole.get_block_list.wrap(self.load_role)

    def copy_include(self, original: Any, strategy: Any, file: Any) -> Any:
        self.loading = file
        return original(strategy, file)

    def note(self, file: Any, blocks: list[Any], handlers: list[Any]) -> None:
        hosts = [host.name for host in api.IncludedFile.hosts(file)]
        tasks = [task for block in blocks for task in block.get_tasks()]
        added = [handler for block in handlers for handler in block.block]
        self.listener(Included(signature_of(self.project, file), hosts, tasks, added))

    def load_file(self, original: Any, strategy: Any, file: Any, **arguments: Any) -> Any:
        blocks = original(strategy, file, **arguments)
        self.note(file, blocks, [])
        return blocks

    def load_role(self, original: Any, include: Any, *args: Any, **kwargs: Any) -> Any:
        file, self.loading = self.loading, None
        blocks, handlers = original(include, *args, **kwargs)
        if file and api.IncludedFile.is_role(file):
            self.note(file, blocks, handlers)
        return blocks, handlers
