"""A module includes only its own headers and the public ones of modules on earlier lines."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
LAYERS = """
    base
    nodeset sys events
    folding messages groups connection
    state schedule protocol
    fleet progress runner
    journal report locks windows placement slurm project logging hooks
    engine
    config
    selection
    rollout
    cli
"""
LEVEL = {name: level for level, line in enumerate(LAYERS.splitlines()) for name in line.split()}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)', re.M)


def forbidden_includes(module, text):
    def allowed(header):
        first, *rest = header.split("/")
        if first == "clushible":
            return rest[0] == module or LEVEL[rest[0]] < LEVEL[module]
        return ".." not in header

    return [header for header in INCLUDE.findall(text) if not allowed(header)]


def test_modules_include_downwards_only():
    found = {}
    for top in (ROOT / "src", ROOT / "include" / "clushible"):
        for path in top.glob("*/**/*.[ch]pp"):
            module = path.relative_to(top).parts[0]
            assert module in LEVEL, f"give the module '{module}' a place in LAYERS"
            found[str(path.relative_to(ROOT))] = forbidden_includes(module, path.read_text())
    assert found
    assert {path: headers for path, headers in found.items() if headers} == {}


@pytest.mark.parametrize("header", ["clushible/cli/a.hpp", "clushible/sys/a.hpp", "../base/a.hpp"])
def test_upward_sideways_and_private_includes_are_found(header):
    assert forbidden_includes("nodeset", f'#include "{header}"') == [header]
