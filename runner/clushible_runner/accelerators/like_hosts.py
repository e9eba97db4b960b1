"""Evaluates a template or a condition once for all hosts and items that give it the same inputs.

It is for 2.19 and later. Before, to collect the inputs costs about as much as to evaluate.
"""

from __future__ import annotations

from typing import Any, Callable, Container

from ansible.plugins.loader import filter_loader, test_loader

from ..seam import api
from .inputs import Inputs, Unknown

MOST_KEPT = 1 << 14


def count_folders() -> int:
    return sum(len(api.PluginLoader.extra_dirs(each)) for each in (filter_loader, test_loader))


class LikeHosts:
    def __init__(self, foreign: Container[str]) -> None:
        self.foreign = foreign
        self.known: dict[Any, tuple[Any, Any]] = {}  # a value, and what its key has the ids of
        self.warnings = 0
        self.folders = count_folders()

    def install(self) -> None:
        api.Templar.template.wrap(self.template)
        api.Templar.evaluate_conditional.wrap(self.condition)
        api.Warnings.capture.wrap(self.count_warning)

    def count_warning(self, original: Any, *args: Any) -> Any:
        """Each host's result has its own, so what has warned is evaluated again."""
        self.warnings += 1
        return original(*args)

    def inputs_of(self, engine: Any, template: Any) -> Inputs | None:
        if count_folders() != self.folders:  # a role that came later may have replaced any filter
            return None
        inputs = Inputs(engine.available_variables, self.foreign)
        try:
            inputs.add(template)
        except Unknown:
            return None
        return inputs

    def once(self, inputs: Inputs, evaluate: Callable[[], Any]) -> Any:
        key = tuple(inputs.marks)
        if key in self.known:
            return self.known[key][0]
        warnings, value = self.warnings, evaluate()
        if isinstance(value, (str, int, float)) and warnings == self.warnings:
            if len(self.known) >= MOST_KEPT:
                self.known.clear()
            self.known[key] = value, inputs.held
        return value

    def evaluate(self, original: Any, engine: Any, given: Any, template: Any) -> Any:
        """Ansible wraps each of the variables for each template, so it gets only those it uses."""
        is_inner = api.TemplateContext.itself.current(optional=True)
        found = None if is_inner else self.inputs_of(engine, template)
        if not found:
            return original(engine, given)
        found.mark(given)
        found.marks.append(given is template)
        variables, engine.available_variables = engine.available_variables, found.used
        try:
            # Elsewhere a warning is not counted, and other engines warn of errors only later.
            is_strict = engine.marker_behavior is api.markers.FAIL_ON_UNDEFINED.value
            if not (is_strict and api.Warnings.itself.current(optional=True)):
                return original(engine, given)
            return self.once(found, lambda: original(engine, given))
        finally:
            engine.available_variables = variables

    def template(self, original: Any, engine: Any, variable: Any, **options: Any) -> Any:
        if options or variable is None or type(variable) in (bool, int):
            return original(engine, variable, **options)
        return self.evaluate(original, engine, variable, variable)

    def condition(self, original: Any, engine: Any, conditional: Any) -> Any:
        if not isinstance(conditional, str) or "{{" in conditional:
            return original(engine, conditional)
        return self.evaluate(original, engine, conditional, f"{{{{ {conditional} }}}}")
