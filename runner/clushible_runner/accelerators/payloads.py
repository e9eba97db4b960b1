"""The payload of a module is built once for a runner."""

from __future__ import annotations

import fcntl
import os
from typing import Any, Callable

from ansible import constants

from ..seam import api


class PayloadLock:
    """Lets the batches of a runner build each module's payload once between them."""

    def __init__(self, name: str) -> None:
        self.path = os.path.join(constants.DEFAULT_LOCAL_TMP, name.replace("/", "_") + ".lock")

    def __enter__(self) -> None:
        self.descriptor = os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600)
        fcntl.flock(self.descriptor, fcntl.LOCK_EX)

    def __exit__(self, *_: object) -> None:
        os.close(self.descriptor)


class PayloadLocks(dict):  # type: ignore[type-arg]
    def __contains__(self, _: object) -> bool:
        return True

    def __missing__(self, name: str) -> PayloadLock:
        return PayloadLock(name)


class Trees:
    """Ansible parses the files that all modules share anew for each module."""

    def __init__(self) -> None:
        self.seen: dict[bytes, Any] = {}

    def parse(self, source: Any, parse: Callable[[], Any]) -> Any:
        """A tree is large, and is kept only for a file that has come twice."""
        tree = self.seen.get(source) or parse()
        self.seen[source] = tree if source in self.seen else None
        return tree

    def compile(self, source: Any, *args: Any) -> Any:
        return self.parse(source, lambda: compile(source, *args))

    def compile_module(self, original: Any, name: str, source: Any) -> Any:
        return self.parse(source, lambda: original(name, source))


def install() -> None:
    """Later releases take such locks themselves."""
    if api.RELEASE >= (2, 19):
        api.module_common.compile_module_ast.wrap(Trees().compile_module)
    else:
        api.module_common.itself.compile = Trees().compile
        api.module_common.action_write_locks.value.action_write_locks = PayloadLocks()
