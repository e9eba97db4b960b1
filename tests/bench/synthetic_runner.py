#!/usr/bin/python3 -IS
"""Stands in for a runner, as a launch command: it speaks the protocol, and tasks take no time.

Arguments: the number of hosts in the inventory, and of tasks in the playbook.
"""

import json
import sys

HOSTS, TASKS = int(sys.argv[1]), int(sys.argv[2])
OUTCOMES = ["ok"] * 6 + ["skipped"] * 3 + ["changed"]
NO_TIES = dict(ties=[], reads_inventory=False, handlers=[], roles=[], uses_sets=False)
NO_TIES.update(loaded={}, view="")
NO_TIES["has_callbacks"] = False
output, lines = sys.stdout.buffer, sys.stdin.buffer


def say(channel, *message):
    output.write(f"{channel} {json.dumps(message, separators=(',', ':'))}\n".encode())


def script_of_a_host(attempt):
    results = [OUTCOMES[task % len(OUTCOMES)] for task in range(TASKS)]
    text = "".join(
        f'{attempt} ["start",H,{task}]\n{attempt} ["end",H,{task},"{outcome}",{{}}]\n'
        for task, outcome in enumerate(results)
    )
    skipped, changed = results.count("skipped"), results.count("changed")
    counters = [TASKS - skipped, changed, 0, 0, skipped, 0, 0]
    return (text + f'{attempt} ["done",H,"finished","",{counters}]\n').encode()


def main():
    while not lines.readline().startswith(b"launch /"):
        pass
    output.write(b"clushible launcher, protocol 1\n")
    output.flush()
    while b'- ["open",' not in lines.readline():
        pass
    say(
        "-",
        "probe",
        dict(cores=4, memory=64 << 30, descriptors=4096, speed=1, processes=1 << 20),
    )
    say("z", "ansible", dict(version="2.14.0", mode="full", reason="", hashing="1"))
    say("z", "parsed", {"warnings": []})
    output.flush()
    scripts = {}
    for line in lines:
        channel, _, body = line.decode().partition(" ")
        kind, value = json.loads(body)
        if kind == "describe":
            names = [f"n{number}" for number in range(1, HOSTS + 1)]
            say("z", "inventory", {"hosts": names, "groups": {}, "limit": None})
        elif kind == "survey":
            say(
                "z",
                "survey",
                dict(hazards=[], tasks=TASKS, forks=0, listing="", may_delegate=False, **NO_TIES),
            )
        elif kind == "probe hosts":
            say("z", "hosts probed", {"id": value["id"], "answers": {}})
        elif kind == "batch":
            attempt = value["attempt"]
            scripts[str(attempt)] = script_of_a_host(attempt)
            for task in range(TASKS):
                say(
                    attempt,
                    "task",
                    f"task {task}",
                    f"site.yml:{task}",
                    "ping",
                    "all",
                    False,
                    False,
                    "",
                )
            say(attempt, "claim", dict(round=0, count=32, closing=False, hosts=value["limit"]))
        elif kind == "grant":
            for host in value["hosts"]:
                output.write(scripts[channel].replace(b"H", b"%d" % host))
            if value["last"]:
                say(channel, "recap", {"unmatched": [], "spared": [], "stats": "", "status": 0})
                say(channel, "closed")
            else:
                say(channel, "claim", dict(round=0, count=32, closing=False, hosts=None))
        output.flush()


main()
