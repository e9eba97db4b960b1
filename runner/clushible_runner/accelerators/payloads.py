"""The payload of a module is built once for a runner, from files that it has parsed once."""

from __future__ import annotations

import ast
import functools
import os
from typing import Any, Callable, ContextManager, Iterator

from ansible import constants

from ..cache import Cache
from ..file_lock import locked
from ..seam import api

IMPORTS = (ast.Import, ast.ImportFrom)
NESTED_STATEMENTS = ("body", "handlers", "cases", "orelse", "finalbody")


class PayloadLocks(dict):  # type: ignore[type-arg]
    """Lets the batches of a runner build each module's payload once between them."""

    def __contains__(self, _: object) -> bool:
        return True

    def __missing__(self, name: str) -> ContextManager[None]:
        return locked(os.path.join(constants.DEFAULT_LOCAL_TMP, name.replace("/", "_") + ".lock"))


def imports_in(node: ast.AST) -> Iterator[ast.stmt]:
    for field in NESTED_STATEMENTS:
        for inner in getattr(node, field, ()):
            if isinstance(inner, IMPORTS):
                yield inner
            else:
                yield from imports_in(inner)


def outline(tree: ast.Module) -> ast.Module:
    """Cuts a file down to what Ansible looks at. A nested import stays nested, so optional."""
    for index, node in enumerate(tree.body):
        if not isinstance(node, (*IMPORTS, ast.Assign)):
            nested = ast.If(ast.Constant(True), list(imports_in(node)), [])
            tree.body[index] = ast.copy_location(nested, node)
    return tree


def key_of(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode(errors="surrogatepass")


class Trees:
    """Ansible parses and walks the files that all modules share anew for each module."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.outlines: dict[bytes, ast.Module] = {}

    def parse(self, source: Any, parse: Callable[[], Any]) -> Any:
        if source not in self.outlines:
            key = b"outline", key_of(source)
            self.outlines[source] = self.cache.value(lambda: outline(parse()), *key)
        return self.outlines[source]

    def compile(self, source: Any, *args: Any) -> Any:
        return self.parse(source, lambda: compile(source, *args))

    def compile_module(self, original: Any, name: str, source: Any) -> Any:
        return self.parse(source, lambda: original(name, source))


def read_routing(cache: Cache, original: Any, text: str | bytes, *args: Any) -> Any:
    """Where a collection's modules and what they import have moved to."""
    return cache.value(functools.partial(original, text, *args), b"routing", key_of(text))


def install(cache: Cache) -> None:
    """From 2.19 on, Ansible locks its payload cache across processes itself."""
    if api.RELEASE >= (2, 19):
        api.module_common.compile_module_ast.wrap(Trees(cache).compile_module)
    else:
        api.module_common.itself.compile = Trees(cache).compile
        api.module_common.action_write_locks.value.action_write_locks = PayloadLocks()
    api.collection_finder.meta_yml_to_dict.wrap(functools.partial(read_routing, cache))
