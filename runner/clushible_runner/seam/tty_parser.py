"""From 2.19 on, the ssh plugin builds a parser for each task, to look for -t in its arguments."""

from __future__ import annotations

import argparse
import functools
import sys
import types
from typing import Any

from . import api, tasks


@functools.lru_cache(maxsize=256)
def parse(settings: Any, definitions: tuple[Any, ...], words: tuple[str, ...]) -> Any:
    parser = argparse.ArgumentParser(**dict(settings))
    for names, options in definitions:
        parser.add_argument(*names, **dict(options))
    return parser.parse_known_args(words)


class DeferredParser:
    """Builds the real one only for arguments that it has not seen."""

    def __init__(self, **settings: Any) -> None:
        self.settings = tuple(settings.items())
        self.definitions: tuple[Any, ...] = ()

    def add_argument(self, *names: str, **options: Any) -> None:
        self.definitions += ((names, tuple(options.items())),)

    def parse_known_args(self, words: list[str]) -> Any:
        return parse(self.settings, self.definitions, tuple(words))


def install() -> None:
    for plugin in tasks.ssh_plugins():
        stand_in = types.SimpleNamespace(**{**vars(argparse), "ArgumentParser": DeferredParser})
        api.ssh.argparse.set(sys.modules[plugin.__module__], stand_in)
