"""Writes the one-task playbook that runs `-m MODULE`, or `setup` for `clushible facts`."""

from __future__ import annotations

import json
import os
import re
from typing import Any

# The facts of `gather_subset: min`. The other subsets, hardware above all, are much slower.
MIN_SUBSET = re.compile(
    r"apparmor|architecture|cmdline|date_time|distribution\w*|dns|domain|env|fips|fqdn|hostname"
    r"|kernel\w*|local|lsb|machine(_id)?|nodename|os_family|pkg_mgr|proc_cmdline|python\w*|selinux"
    r"|service_mgr|ssh_host_key_\w+|system|user_\w+|userspace_\w+"
)


def setup_arguments(names: list[str]) -> dict[str, Any]:
    bare = (re.sub(r"^(ansible_facts\.)?(ansible_)?", "", name) for name in names)
    top_level = sorted({name.partition(".")[0].replace("-", "_") for name in bare})
    if "facts" in top_level:
        return {}
    patterns = [f"{prefix}{top}*" for top in top_level for prefix in ("ansible_", "")]
    subset = {"gather_subset": ["min"]} if all(map(MIN_SUBSET.fullmatch, top_level)) else {}
    return {"filter": patterns, **subset}


def module_arguments(text: str) -> Any:
    """Reads `--args` as `ansible -a` does: a JSON object, or else `key=value` or free-form text."""
    try:
        parsed = json.loads(text)
    except ValueError:
        return text or None
    return parsed if isinstance(parsed, dict) else text


def write_playbook(inquiry: dict[str, Any], directory: str) -> str:
    module, facts = inquiry["module"], inquiry["facts"]
    arguments = setup_arguments(facts) if facts else module_arguments(inquiry["arguments"])
    task = {module: arguments, "tags": "always"}
    play = {"name": module, "hosts": "all", "gather_facts": False, "tasks": [task]}
    os.mkdir(os.path.join(directory, "module"))
    path = os.path.join(directory, "module", "play.yml")
    with open(path, "w", encoding="utf-8") as file:
        json.dump([play], file, ensure_ascii=False)
    return path
