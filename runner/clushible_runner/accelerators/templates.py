"""Compiles each Jinja template once. It is still rendered anew each time."""

from __future__ import annotations

import functools
import operator
import threading
from typing import Any

import jinja2
from ansible.plugins.loader import filter_loader, test_loader

from ..seam import api
from ..seam.steps import around
from .worker_cache import WorkerCache

MOST_KEPT = 8192
SYNTAX = "block_start_string block_end_string variable_start_string variable_end_string"
SYNTAX += " comment_start_string comment_end_string line_statement_prefix line_comment_prefix"
SYNTAX += " trim_blocks lstrip_blocks newline_sequence keep_trailing_newline"
SETTINGS = [*SYNTAX.split(), "optimized", "autoescape", "finalize", "undefined", "is_async"]
settings_of = operator.attrgetter(*SETTINGS)


@functools.lru_cache(maxsize=64)
def spelled(*setting: Any) -> str:
    """As text, in which form it can travel from a worker."""
    return ascii(setting)


class Templates:
    def __init__(self, cache: WorkerCache) -> None:
        self.cache = cache
        self.compiled: dict[tuple[str, str], Any] = {}
        self.folds = 0
        self.expression = threading.local()
        self.context: Any = None
        if api.RELEASE >= (2, 19):
            self.context = api.jinja_bits.TemplateCompileContext.value

    def install(self) -> None:
        self.cache.receivers["template"] = self.keep
        api.JinjaFilter.as_const.wrap(self.fold)
        around(jinja2.Environment, "compile", self.compile)
        around(jinja2.Environment, "compile_expression", self.compile_expression)

    def fold(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """Jinja applies filters to constants as it compiles; `9 | random` must not be kept."""
        value = original(*args, **kwargs)
        self.folds += 1
        return value

    def keep(self, key: tuple[str, str], code: Any) -> None:
        if len(self.compiled) >= MOST_KEPT:
            self.compiled.clear()
        self.compiled[key] = code

    def key_of(self, environment: Any, text: str, *more: Any) -> tuple[str, str]:
        context = self.context and self.context.current(optional=True)
        kind: Any = type(environment)
        setting = spelled(
            kind,
            *environment.extensions,
            context and context.escape_backslashes,
            settings_of(environment),
            *(len(api.PluginLoader.extra_dirs(loader)) for loader in (filter_loader, test_loader)),
            more,
        )
        return setting, str.__str__(text)  # marshal refuses Ansible's subclasses of str

    def compile_expression(self, original: Any, environment: Any, text: str, *args: Any) -> Any:
        self.expression.text = text
        try:
            return original(environment, text, *args)
        finally:
            self.expression.text = None

    def compile(self, original: Any, environment: Any, source: Any, *args: Any, **kw: Any) -> Any:
        is_text = isinstance(source, str)
        text = source if is_text else getattr(self.expression, "text", None)
        if (
            text is None
            or kw
            or (self.context and api.Environment.debuggable_template_source(environment, False))
        ):
            return original(environment, source, *args, **kw)
        key = self.key_of(environment, text, is_text, args)
        code = self.compiled.get(key)
        if code is None:
            folds = self.folds
            code = original(environment, source, *args)
            if folds == self.folds:
                self.keep(key, code)
                self.cache.send("template", key, code)
        return code
