"""How many sessions a batch keeps, so that hosts which wait for others keep their servers."""

from __future__ import annotations

import resource
from typing import NamedTuple

from ..launcher import probe

# The controller's choice of forks leaves room for this many.
SESSIONS_FOR_EACH_FORK = 4
DESCRIPTORS_FOR_EACH_FORK = 4
SPARE_DESCRIPTORS = 128
# A session is ssh, its control master, and perhaps a proxy.
SESSION_PROCESSES = 3
SESSION_BYTES = 4 << 20
# A runner has at most about one batch for each core, and their sessions take half of what is free.
FEWEST_SHARES = 4
# Workers inherit the descriptors, and a plugin may use select(), which takes none above 1,023.
LARGEST_SHARE = 512


class Room(NamedTuple):
    descriptors: int  # of this batch; the others are the runner's
    processes: int
    memory: int
    cores: int

    @staticmethod
    def here() -> Room:
        descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        return Room(descriptors, probe.free_processes(), probe.free_memory(), int(probe.cores()))


def most_sessions(forks: int, room: Room) -> int:
    fitting = min(room.processes // SESSION_PROCESSES, room.memory // SESSION_BYTES)
    share = min(fitting // (2 * max(room.cores, FEWEST_SHARES)), LARGEST_SHARE)
    descriptors = room.descriptors - SPARE_DESCRIPTORS - DESCRIPTORS_FOR_EACH_FORK * forks
    return max(forks, min(max(share, SESSIONS_FOR_EACH_FORK * forks), descriptors))
