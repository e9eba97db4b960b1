"""Evaluates a template or a condition once for all hosts and items that give it the same inputs."""

from __future__ import annotations

from typing import Any, Callable, Container

from ansible.plugins.loader import filter_loader, test_loader

from ..seam import api
from ..seam.values import HAS_TRUST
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
        if not HAS_TRUST:
            return api.Templar.do_template.wrap(self.render)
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

    def once(self, inputs: Inputs, evaluate: Callable[[], Any], *more: Any) -> Any:
        key = (*inputs.marks, *more)
        if key in self.known:
            return self.known[key][0]
        warnings, value = self.warnings, evaluate()
        if isinstance(value, (str, int, float)) and warnings == self.warnings:
            if len(self.known) >= MOST_KEPT:
                self.known.clear()
            self.known[key] = value, inputs.held
        return value

    def render(self, original: Any, engine: Any, data: Any, *args: Any, **options: Any) -> Any:
        """Before 2.19. A file, which alone may have a syntax of its own, has several lines."""
        syntax = engine.environment.variable_start_string, engine.environment.block_start_string
        is_plain = syntax == ("{{", "{%") and not (args or options.get("overrides"))
        is_line = isinstance(data, str) and "\n" not in data
        inputs = self.inputs_of(engine, data) if is_plain and is_line else None
        if not inputs:
            return original(engine, data, *args, **options)
        more = engine.jinja2_native, *options.items()
        return self.once(inputs, lambda: original(engine, data, *args, **options), *more)

    def evaluate(self, original: Any, engine: Any, given: Any, template: Any) -> Any:
        """Ansible wraps each of the variables for each template, so it gets only those it uses."""
        is_inner = api.TemplateContext.itself.current(optional=True)
        is_in_task = api.Warnings.itself.current(optional=True)
        found = self.inputs_of(engine, template) if is_in_task and not is_inner else None
        if not found:
            return original(engine, given)
        found.mark(given)
        variables, engine.available_variables = engine.available_variables, found.used
        try:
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
