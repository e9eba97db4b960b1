"""A digest of what other hosts may read of each host. If it changes, the readers are stale."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from typing import Any

from ..events.text import masked
from ..seam import api, results
from .bystanders import Bystanders

# They differ between two runs on a host that is as it was. Such a fact counts if a task names it.
VARYING_FACTS = re.compile(
    r"date_time|uptime_seconds|(mem|swap)free_mb|memory_mb|loadavg|mounts|env|machine_id"
    r"|ssh_host_key_\w+|gather_subset|module_setup|discovered_interpreter\w+|_\w+"
)
VARYING_KEYS = set("start end delta atime mtime ctime inode dev version invocation".split())
VARYING_KEYS |= set(
    "changed diff src md5sum msg attempts warnings deprecations ansible_facts".split()
)
NESTED_RESULTS = ("results", "stat", "files")


def stable(value: Any, spelled: set[str], is_result: bool = False) -> Any:
    """Without what differs between two runs of a task, unless a reader names it."""
    if isinstance(value, list):
        return [stable(item, spelled, is_result) for item in value]
    if not isinstance(value, dict):
        return value
    is_result = is_result or "changed" in value
    varying = VARYING_KEYS - spelled | {"changed"}
    return {
        key: stable(item, spelled, is_result and key in NESTED_RESULTS)
        for key, item in value.items()
        if not (is_result and (key in varying or key[:1] == "_"))
    }


class SharedValues:
    def __init__(self, bystanders: Bystanders) -> None:
        self.bystanders = bystanders
        self.reading = bystanders.reading
        self.manager = bystanders.project.variables
        self.inventory = bystanders.project.inventory
        self.begun = tuple(  # of the names that a reader puts together
            name[len("ansible_") :]
            for name in self.reading.spelled
            if re.fullmatch(r"ansible_\w+_", name)
        )
        self.fetched: dict[str, list[str]] = {}
        bystanders.dispatcher.after_task.append(self.after_task)

    def after_task(self, host: str, result: Any) -> None:
        files = self.reading.shared.tasks
        if files and self.bystanders.key(results.task_of(result)) in files:
            data = results.data_of(result)
            parts = [data, *(data.get("results") or ())]
            self.fetched.setdefault(host, []).extend(str(part.get("checksum")) for part in parts)

    def facts_of(self, host: str) -> dict[str, Any]:
        wanted, facts = self.reading.shared, None
        with contextlib.suppress(KeyError):
            facts = api.Variables.fact_cache(self.manager).get(host)
        named = {
            re.sub("^ansible_(?!local$)", "", key): value for key, value in (facts or {}).items()
        }
        return {
            name: value
            for name, value in named.items()
            if name in wanted.facts
            or name in self.reading.shared_names
            or (
                wanted.all_facts
                and (name.startswith(self.begun) or not VARYING_FACTS.fullmatch(name))
            )
        }

    def digest_of(self, host: str, is_left: bool) -> str:
        """Empty if it has dropped out, and its readers have seen that."""
        reading, found = self.reading, self.facts_of(host)
        for cache in (api.Variables.vars_cache, api.Variables.nonpersistent_fact_cache):
            known = cache(self.manager).get(host) or {}
            found.update({name: known[name] for name in reading.shared_names if name in known})
        is_read = reading.shared.gathers or reading.shared_names
        if not is_left and (reading.minds_who_is_left or (is_read and not found)):
            return ""
        groups = self.inventory.get_host(host).get_groups() if reading.shares_groups else []
        groups = sorted(group.name for group in groups)
        text = json.dumps(
            [stable(masked(found), reading.spelled), self.fetched.get(host), groups], sort_keys=True
        )
        return hashlib.sha256(text.encode()).hexdigest()[:16]
