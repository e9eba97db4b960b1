"""Seeded playbooks, already cut into rounds: a play, or one `serial` batch of it."""

from dataclasses import dataclass
from typing import Optional

KINDS = ["plain"] * 4 + ["once", "throttle", "reads"]


@dataclass(eq=False)
class Step:
    index: int
    kind: str
    section: str  # "", or "block" or "always" of the play's one block
    singles: bool


@dataclass(eq=False)
class Stage:
    number: int
    hosts: list
    steps: list
    is_fatal: bool
    percentage: Optional[int]


def generate(dice, hosts):
    stages, is_plain = [], dice.random() < 0.15
    for play in range(1 if is_plain else dice.choice([1, 1, 2])):
        sections = dice.choice(
            [[""], ["", ""], ["block", "block", "always"], ["block", "always", ""]]
        )
        steps = [
            Step(index, "plain" if is_plain else dice.choice(KINDS), section, dice.random() < 0.3)
            for index, section in enumerate(sections)
        ]
        members = list(range(dice.randrange(hosts) if play else 0, hosts))
        serial = hosts if is_plain else dice.choice([hosts, hosts, 2, 3])
        limit = None if is_plain else dice.choice([None, None, None, "fatal", 30])
        for first in range(0, len(members), serial):
            batch = members[first : first + serial]
            percentage = None if limit == "fatal" else limit
            stages.append(Stage(len(stages), batch, steps, limit == "fatal", percentage))
    return stages


def kinds_in(stages):
    return {step.kind for stage in stages for step in stage.steps}


def has_hazard(stages):
    first = stages[0]
    return len(stages) > 1 or first.is_fatal or first.percentage or kinds_in(stages) != {"plain"}
