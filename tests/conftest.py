"""With $CLUSHIBLE_TEST_FULL set, a test that lacks a program fails instead of being skipped."""

import os

import pytest


def fail_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CLUSHIBLE_TEST_FULL"):
        report.outcome, report.longrepr = "failed", report.longrepr[2]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_if_skipped((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_if_skipped((yield).get_result())
