"""Only the seam names Ansible's private API, and packages import downwards only."""

import ast
import graphlib
import itertools
import re
import types
from pathlib import Path

import clushible_runner
import pytest
from clushible_runner.seam import check, steps, table

TOP = Path(clushible_runner.__file__).parent
MODULES = {path.relative_to(TOP): ast.parse(path.read_text()) for path in TOP.rglob("*.py")}
ENTRIES = [entry for release in check.tested() for entry in table.entries_for(release)]
# What Ansible's guide for plugin developers has them import.
DOCUMENTED = {
    "ansible.constants",
    "ansible.context",
    "ansible.errors",
    "ansible.module_utils.parsing.convert_bool",
    "ansible.plugins.callback",
    "ansible.plugins.loader",
}
# Keys of module arguments and results, and private parts of the standard library.
NOT_API = re.compile(r"__\w+__|_ansible\w*|_raw_params|_variable_params|_params|_header|_exit|_+")
STANDARD_LIBRARY = {"_getframe", "_run_exitfuncs", "_shutdown", "_zip_directory_cache"}
LAYERS = """
    redaction file_lock cache
    wire processes scratch seam forkserver
    launcher events coordination plain
    basic project selftest
    executor
    survey targets localhost stream
    accelerators
    batch doctor host_probe
    zygote
"""
LEVEL = {name: level for level, line in enumerate(LAYERS.splitlines()) for name in line.split()}
WITHOUT_ANSIBLE = {"cache", "wire", "processes", "scratch", "launcher", "coordination"}


def package_of(path):
    return Path(path.parts[0]).stem


def imported_by(path, tree):
    """Each imported name in full; those of our own package without its name."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ["", *path.parts[: len(path.parts) - node.level]] if node.level else []
            base += [node.module] if node.module else []
            yield from (".".join([*base, alias.name]) for alias in node.names)


def private_names(tree):
    pieces = [node.values for node in ast.walk(tree) if isinstance(node, ast.JoinedStr)]
    for node in set(ast.walk(tree)).difference(*pieces):
        name = getattr(node, "attr", None) or getattr(node, "arg", None)
        if isinstance(node, ast.Constant):
            name = node.value
        if isinstance(name, str) and re.fullmatch(r"_\w+", name) and not NOT_API.fullmatch(name):
            if name not in STANDARD_LIBRARY:
                yield name


def undocumented_imports(path, tree):
    for name in imported_by(path, tree):
        if name.split(".")[0] == "ansible" and not DOCUMENTED & {name, name.rpartition(".")[0]}:
            yield name


def test_nothing_but_the_seam_names_private_api():
    found = {
        str(path): [*private_names(tree), *undocumented_imports(path, tree)]
        for path, tree in MODULES.items()
        if package_of(path) != "seam"
    }
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "line",
    [
        "task._uuid",
        "getattr(task, '_uuid')",
        "from ansible.executor import task_result",
        "import ansible.playbook",
    ],
)
def test_a_private_name_is_found(line):
    tree = ast.parse(line)
    assert [*private_names(tree), *undocumented_imports(Path("a.py"), tree)]


def test_the_code_uses_just_what_the_table_lists():
    text = "".join((TOP / path).read_text() for path in MODULES)
    listed = {(entry.owner.alias, entry.name.strip("_")) for entry in ENTRIES}
    owners = {(alias, "itself") for alias, _ in listed}
    used = set(re.findall(r"\bapi\.(\w+)\.(\w+)", text))
    assert used - listed - owners == set()
    words = set(re.findall(r"\w+", text))
    unused = {
        str(e) for e in ENTRIES if e.name.strip("_") not in words and "irror" not in e.purpose
    }
    assert unused == set()


def test_each_entry_says_why_and_has_a_fingerprint():
    assert all(entry.purpose and entry.loss in ("split", "speed") for entry in ENTRIES)
    for release in check.tested():
        functions = {str(e) for e in table.entries_for(release) if isinstance(e, table.Function)}
        recorded = {name for name, mark in check.recorded(release).items() if mark != "-"}
        assert functions == recorded - {check.WHOLE}


def test_each_step_has_its_place_in_the_order():
    adding = {
        ".".join(path.with_suffix("").parts)
        for path in MODULES
        if re.search(r"\.wrap\(|\baround\(", (TOP / path).read_text())
    }
    assert all(any(f"{m}.".startswith(f"{line}.") for line in steps.ORDER) for m in adding)
    assert all(
        any(f"{m}.".startswith(f"{line}.") or m in line for m in adding) for line in steps.ORDER
    )


@pytest.mark.parametrize(
    "modules", itertools.permutations(["localhost.a", "targets.a", "project.a"])
)
def test_steps_run_in_that_order_whenever_they_were_added(modules):
    def step_of(module):
        def step(original):
            return [module, original.__name__, *original()]

        step.__module__ = f"clushible_runner.{module}"
        return step

    def run():
        return []

    holder = types.SimpleNamespace(run=run)
    for module in modules:
        steps.around(holder, "run", step_of(module))
    assert holder.run() == ["localhost.a", "run", "targets.a", "run", "project.a", "run"]
    assert holder.run.__wrapped__ is run


def our_imports(path, tree):
    for name in imported_by(path, tree):
        if name.startswith("."):
            parts = name.split(".")[1:]
            stems = ("/".join(parts), "/".join(parts[:-1]), "/".join([*parts, "__init__"]))
            candidates = (Path(f"{stem}.py") for stem in stems)
            yield next(candidate for candidate in candidates if candidate in MODULES)


def test_imports_go_downwards_and_make_no_circle():
    graph = {path: set(our_imports(path, tree)) for path, tree in MODULES.items()}
    graphlib.TopologicalSorter(graph).prepare()
    upwards = {
        (str(path), str(other))
        for path, others in graph.items()
        for other in others
        if package_of(other) != package_of(path)
        and LEVEL[package_of(other)] >= LEVEL[package_of(path)]
    }
    assert upwards == set()


def test_the_launcher_and_the_coordination_know_nothing_of_ansible():
    for path, tree in MODULES.items():
        if package_of(path) in WITHOUT_ANSIBLE:
            assert not [n for n in imported_by(path, tree) if n.startswith(("ansible", ".seam"))]


def test_the_basic_mode_uses_no_entry_of_the_table():
    for path, tree in MODULES.items():
        if package_of(path) in ("basic", "events", "plain"):
            seam = {str(other) for other in our_imports(path, tree) if package_of(other) == "seam"}
            assert seam <= {"seam/callbacks.py", "seam/taps.py"}
