"""A task that stands for any work on a host, at a fraction of a module's cost.

It appends a line to notes.jsonl and ends as it is told to:

    say, value               what the line holds; `value` is also returned
    changed, facts           returned as Ansible's `changed` and `ansible_facts`
    fail_on, unreachable_on  hosts on which it ends that way
    at_most                  the line says whether more hosts than this were in the task at once

Over ssh it also runs a module on the host.
"""

import json
import pathlib
import time

from ansible.playbook.handler import Handler
from ansible.plugins.action import ActionBase

PROJECT = pathlib.Path(__file__).parent.parent


def crowd(host):
    """Stays in the task for a moment, and counts the hosts that are in it."""
    room = PROJECT / "room"
    room.mkdir(exist_ok=True)
    (room / host).touch()
    time.sleep(0.3)
    count = len(list(room.iterdir()))
    (room / host).unlink()
    return count


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp=None, task_vars=None):
        args, host = self._task.args, str(task_vars["inventory_hostname"])
        line = {"host": host, "say": args.get("say", ""), "value": args.get("value")}
        if self._task.delegate_to:
            line["on"] = self._task.delegate_to
        if self._task.run_once:
            line["once"] = True
        if isinstance(self._task, Handler):
            line["handler"] = True
        if self._task.check_mode:
            line["check"] = True
        if self._connection.transport == "ssh":
            pinged = self._execute_module("ansible.builtin.ping", {}, task_vars=task_vars)
            assert pinged.get("ping") == "pong", pinged
        if "at_most" in args:
            line["crowded"] = crowd(host) > int(args["at_most"])
        # One slow host lets the other batches run ahead wherever nothing holds them.
        if (PROJECT / f"slow.{host}").exists():
            time.sleep(0.15)
        with open(PROJECT / "notes.jsonl", "ab", buffering=0) as log:
            log.write(json.dumps(line, default=str, sort_keys=True).encode() + b"\n")

        result = {"changed": bool(args.get("changed")), "host": host, "value": args.get("value")}
        result["braces"] = "{{ 6 * 7 }}"  # text from a node, which must never become 42
        if "facts" in args:
            result["ansible_facts"] = args["facts"]
        if host in args.get("fail_on", ()):
            result.update(failed=True, msg="told to fail")
        elif host in args.get("unreachable_on", ()):
            result.update(unreachable=True, msg="told to be unreachable")
        return result
