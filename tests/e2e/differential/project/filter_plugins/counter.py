"""A filter with state, which a fork for each task resets."""

import itertools

CALLS = itertools.count()


class FilterModule:
    def filters(self):
        return {"calls_so_far": lambda _: next(CALLS)}
