"""Tests wait for conditions, never for a time."""

import time


def wait_until(condition, what="a condition", timeout=120):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up after {timeout} s waiting for {what}")
        time.sleep(0.02)
    return value
