"""What .ci/full asks of every suite.

CLUSHIBLE_TEST_FULL=1        a test that lacks a program fails instead of being skipped
CLUSHIBLE_TEST_PASSED=FILE   tests listed there are left out, and each that passes is added
"""

import os
from pathlib import Path

import pytest

PASSED = os.environ.get("CLUSHIBLE_TEST_PASSED")
HAS_FAULT = pytest.StashKey()


def fail_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CLUSHIBLE_TEST_FULL"):
        report.outcome, report.longrepr = "failed", report.longrepr[2]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    fail_if_skipped(report)
    if not report.passed:
        item.stash[HAS_FAULT] = True
    if PASSED and report.when == "teardown" and HAS_FAULT not in item.stash:
        with open(PASSED, "a") as file:
            print(item.nodeid, file=file)


def pytest_collection_modifyitems(config, items):
    if PASSED and Path(PASSED).exists():
        passed = set(Path(PASSED).read_text().splitlines())
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in passed])
        items[:] = [item for item in items if item.nodeid not in passed]


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_if_skipped((yield).get_result())
