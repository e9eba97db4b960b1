"""Patches a function once. What we add to it are steps, each given the rest as `original`."""

from __future__ import annotations

import functools
import inspect
from typing import Any, Callable

Step = Callable[..., Any]

# Where steps meet at one function, the first here is called first, and Ansible's own code last.
# A step has the place of the first line that its full name begins with.
ORDER = (
    "stream",  # in the process of the site's callbacks
    "batch.recorder",  # notes calls for the site's callbacks
    "batch.cleanup.Cleanup.stop_between_rounds",  # a stopped batch begins no round
    "batch.callback",  # reports tasks and results
    "batch.once",  # gives a remembered result, so that nothing below runs
    "batch.bystanders",  # keeps tasks from hosts that are only read
    "batch.progress",  # numbers the round for all below
    "project.shipped_paths",  # turns a path into that of the shipped copy
    "localhost",  # sends work and reads to the home runner
    "batch.rounds",  # picks the next task
    "batch.effects",  # notes what other batches must hear of
    "batch.includes",
    "batch.hostvars",  # fetches what is another batch's
    "batch.owed",
    "batch.cleanup",
    "batch.attempt",
    "targets",  # takes work to the fork server
    "accelerators.hostvars",  # from here on, steps change no result
    "accelerators.facts",
    "accelerators",
    "executor.threaded",
    "executor",
    "batch.fence",  # checks the lease, after all that may wait
    "seam",
    "project",  # the inventory, and the answers to prompts
)


def place_of(step: Step) -> int:
    function = step.func if isinstance(step, functools.partial) else step
    name = f"{function.__module__.partition('.')[2]}.{function.__qualname__}."
    return next((n for n, line in enumerate(ORDER) if name.startswith(f"{line}.")), -1)


def around(holder: Any, name: str, step: Step) -> None:
    """Calls of the attribute go through the step."""
    original, steps = getattr(holder, name), [step]
    if name in vars(holder) and getattr(original, "__globals__", None) is globals():
        original, steps = original.__wrapped__, sorted([step, *original.steps], key=place_of)
    chain = original
    for each in reversed(steps):
        chain = functools.update_wrapper(functools.partial(each, chain), original, updated=())

    @functools.wraps(original)
    def patch(*args: Any, **kwargs: Any) -> Any:
        return chain(*args, **kwargs)

    setattr(patch, "steps", steps)
    is_static = isinstance(holder, type) and isinstance(
        inspect.getattr_static(holder, name), staticmethod
    )
    setattr(holder, name, staticmethod(patch) if is_static else patch)
