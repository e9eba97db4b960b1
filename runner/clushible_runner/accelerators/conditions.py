"""Checks the syntax of each condition once.

Before it evaluates one, ansible-core up to 2.15 turns it into Python and parses that, which takes
longer than the evaluation. Only for unsafe text does that do more than find syntax errors.
"""

from __future__ import annotations

from typing import Any

import jinja2

from ..seam import api, values
from ..seam.steps import around

ALREADY_CHECKED = object()  # stands in for a condition's syntax tree


class Conditions:
    def __init__(self) -> None:
        self.valid: set[str] = set()
        self.at_hand: str | None = None  # from the start of its check until Python is generated

    def install(self) -> None:
        api.Conditional.check_conditional.wrap(self.check)
        api.conditional.generate.wrap(self.generate)
        around(jinja2.Environment, "parse", self.parse)

    def check(self, original: Any, owner: Any, condition: Any, *args: Any) -> Any:
        is_literal = isinstance(condition, str) and not any(f"{{{c}" in condition for c in "{%#")
        self.at_hand = condition if is_literal and not values.is_unsafe(condition) else None
        try:
            return original(owner, condition, *args)
        finally:
            self.at_hand = None

    def parse(self, original: Any, environment: Any, source: str, *args: Any, **kw: Any) -> Any:
        if source is self.at_hand and source in self.valid:
            return ALREADY_CHECKED
        return original(environment, source, *args, **kw)

    def generate(self, original: Any, tree: Any, *args: Any) -> Any:
        condition, self.at_hand = self.at_hand, None
        if tree is ALREADY_CHECKED:
            return ""
        code = original(tree, *args)
        if condition:
            self.valid.add(condition)
        return code
