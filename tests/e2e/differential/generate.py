"""Seeded playbooks that mix the keywords of the written cases with failing and unreachable hosts.

One real run must give the same result every time, so no task both ends hosts and reads the list of
those that are left, and none both sets a variable and reads it from other hosts.
"""

import random

import yaml

from .case import HOSTS, Case

PATTERNS = ["all", "all", "all", "web", "db", "odd", "db:web", "all:!n1", "marked:n6"]
PLAY_KEYWORDS = {
    "serial": [2, 4, "50%", [1, "100%"], [2, 3]],
    "any_errors_fatal": [True],
    "max_fail_percentage": [0, 20, 49],
    "order": ["reverse_inventory", "reverse_sorted"],
    "force_handlers": [True],
}
READS = [
    "{{ ansible_play_hosts }}",
    "{{ ansible_play_batch }} of {{ ansible_play_hosts_all }}",
    "{{ hostvars['n%d' % (7 - number)].colour | default('none') }}",
    "{{ groups.all | map('extract', hostvars) | map(attribute='colour', default='-') | list }}",
    "{{ hostvars.n6.last.host | default('none') }} {{ last.host | default('none') }}",
    "{{ groups.marked | default([]) | sort }}",
]
INCLUDES = ["plain", "once", "nested", "for_{{ number % 2 }}"]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def chance(self, percent):
        return self.random.randrange(100) < percent

    def some_hosts(self, most):
        return sorted(self.random.sample(HOSTS, self.random.randint(1, most)))

    def label(self):
        self.count += 1
        return f"t{self.count}"

    def note(self, **arguments):
        return {"note": {"say": self.label(), **arguments}}

    def work(self):
        task = self.note()
        if self.chance(40):
            task["note"]["changed"] = True
            task["notify"] = self.random.choice(["each", "once"])
        if self.chance(30):
            task["register"] = "last"
        return task

    def fault(self):
        kind, ignore = self.random.choice(
            [("fail_on", "ignore_errors")] * 2 + [("unreachable_on", "ignore_unreachable")]
        )
        task = self.note(**{kind: self.some_hosts(2)})
        for keyword, percent in ((ignore, 15), ("any_errors_fatal", 10), ("run_once", 10)):
            if self.chance(percent):
                task[keyword] = True
        return task

    def once(self):
        return {**self.work(), "run_once": True}

    def read(self):
        return self.note(value=self.random.choice(READS))

    def write(self):
        colour = {"colour": self.label() + "-{{ inventory_hostname }}"}
        return self.random.choice(
            [
                {"set_fact": colour},
                {"set_fact": colour, "run_once": True},
                {"group_by": {"key": "marked"}},
            ]
        )

    def include(self):
        return {"include_tasks": f"tasks/{self.random.choice(INCLUDES)}.yml"}

    def meta(self):
        action = self.random.choice(["flush_handlers", "flush_handlers", "end_host", "end_play"])
        if action == "flush_handlers":
            return {"meta": action}
        return {"meta": action, "when": f"inventory_hostname in {self.some_hosts(2)}"}

    def block(self):
        block = {"block": self.tasks(1, nested=True) + [self.fault()] + self.tasks(1, nested=True)}
        for section in self.random.choice([["rescue"], ["always"], ["rescue", "always"]]):
            block[section] = self.tasks(self.random.randint(1, 2), nested=True)
        return block

    def tasks(self, count, nested=False):
        kinds = [self.work, self.once, self.read, self.write] * 2 + [self.fault, self.include]
        if not nested:
            kinds += [self.block, self.block, self.meta]
        tasks = [self.random.choice(kinds)() for _ in range(count)]
        for task in tasks:
            if "meta" not in task and self.chance(20):
                task["when"] = f"inventory_hostname not in {self.some_hosts(3)}"
        return tasks

    def handlers(self):
        return [{"name": "each", **self.note()}, {"name": "once", **self.note(), "run_once": True}]

    def last_play(self):
        """Here hosts are reported as they end, which may be right after a failure."""
        tasks = [self.block()] if self.chance(70) else []
        if tasks and self.chance(50):
            tasks[0]["block"][1][self.random.choice(["run_once", "any_errors_fatal"])] = True
        tasks.append({"note": {"say": "done"}})
        return {"hosts": "all", "gather_facts": False, "tasks": tasks, "handlers": self.handlers()}

    def play(self):
        play = {"hosts": self.random.choice(PATTERNS), "gather_facts": False}
        for keyword, values in PLAY_KEYWORDS.items():
            if self.chance(20):
                play[keyword] = self.random.choice(values)
        if "marked" in play["hosts"]:
            play["order"] = "sorted"  # hosts join a group in the order in which their workers end
        play["tasks"] = self.tasks(self.random.randint(2, 5))
        play["handlers"] = self.handlers()
        return play


def generated_case(seed):
    writer = Writer(seed)
    plays = [writer.play() for _ in range(writer.random.randint(1, 3))]
    plays.append(writer.last_play())
    return Case(f"seed_{seed:03}", yaml.safe_dump(plays, sort_keys=False, width=100))


def singling_out(writer):
    """Tasks that come first, and a condition that then holds on a few hosts."""
    host = writer.random.choice(HOSTS)
    return writer.random.choice(
        [
            ([], f"inventory_hostname == '{host}'"),
            ([], "'db' in group_names"),
            ([], f"number == {host[1]}"),
            ([], "inventory_hostname == groups.web | last"),
            ([{"set_fact": {"leads": f"{{{{ number == {host[1]} }}}}"}}], "leads | bool"),
        ]
    )


def scene(writer):
    """Hosts give a signal, all count it, and it ends. Each step has a slow host of its own."""
    name, by = writer.label(), writer.random.choice(["file", "socket"])

    def step(**arguments):
        slow = writer.random.choice(HOSTS)
        delay = f"{{{{ 0.4 * ['{slow[1]}'].count(inventory_hostname[1]) }}}}"
        return {"beacon": {**arguments, "by": by, "delay": delay}}

    before, condition = singling_out(writer)
    show, hide = step(show=name), step(hide=name)
    way = writer.random.choice(["all", "some", "delegated", "included"])
    if way == "all":
        show["beacon"]["changed"] = True
    elif way == "delegated":
        show["delegate_to"] = hide["delegate_to"] = "head"
    elif way == "some":
        show["when"] = hide["when"] = condition
    else:
        show = {"include_tasks": "tasks/beacon.yml", "vars": show, "when": condition}
        hide["when"] = condition
    return [*before, show, step(count=name), hide]


def watching_case(seed):
    """One play, in which nothing that Ansible knows of ties the hosts together."""
    writer = Writer(seed)
    tasks = [task for _ in range(3) for task in scene(writer)]
    tasks += [writer.once()] * writer.chance(30) + [{"note": {"say": "done"}}]
    play = {"hosts": "all", "gather_facts": False, "tasks": tasks, "handlers": writer.handlers()}
    return Case(f"watching_{seed:03}", yaml.safe_dump([play], sort_keys=False, width=100))
