"""Which plugins may call compiled code, so that they must run on the home runner."""

import functools
import json
import os
import pwd
from grp import getgrnam

import psutil
import pytest
import yaml
from clushible_runner.project.compiled import compiled_code_of


def lazily():
    from ctypes import util

    return util


def helper():
    return psutil.cpu_count()


class Filters:
    def plain(self):
        return json.dumps(yaml.safe_load("a")), os.stat("/"), pwd.getpwuid(0)

    def through_method(self):
        return self.compiled()

    def compiled(self):
        return helper()


def enclosing(function):
    return lambda: function()


@pytest.mark.parametrize(
    "plugin, name",
    [
        (Filters().plain, ""),
        (json.dumps, ""),
        (Filters().through_method, "psutil"),
        (Filters, "psutil"),
        (psutil.cpu_count, "psutil"),
        (functools.partial(helper), "psutil"),
        (functools.lru_cache(helper), "psutil"),
        (enclosing(helper), "psutil"),
        (lazily, "ctypes"),
        (lambda: getgrnam("root"), "grp.getgrnam"),
    ],
)
def test_compiled_code_is_found_through_all_that_a_plugin_names(plugin, name):
    assert compiled_code_of(plugin) == name
