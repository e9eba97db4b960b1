"""Measures this runner's cores, memory and limits, from which the controller sets its forks."""

from __future__ import annotations

import contextlib
import os
import resource
import time
import timeit
from typing import Iterator

from .. import processes
from ..wire.messages import Probe

PROCESSOR_FIELD = 36  # of `processes.stat_fields`: the core that it last ran on


def read(path: str) -> str:
    with contextlib.suppress(OSError), open(path, errors="replace") as file:
        return file.read()
    return ""


def control_groups(controller: str) -> Iterator[str]:
    """This process's cgroup directory for a cgroup controller such as `cpu`, then its parents."""
    for line in read("/proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        parts = path.rstrip("/").split("/")
        for depth in range(len(parts), 0, -1):
            yield f"/sys/fs/cgroup/{controller if controllers else ''}" + "/".join(parts[:depth])


def cores() -> float:
    found = float(len(os.sched_getaffinity(0)))
    # Not every Slurm confines a job to the cores that it was given.
    if (allotted := os.environ.get("SLURM_CPUS_ON_NODE", "")).isdigit():
        found = min(found, max(int(allotted), 1))
    for group in control_groups("cpu"):
        words = read(f"{group}/cpu.max").split() or [
            read(f"{group}/cpu.cfs_{name}_us").strip() for name in ("quota", "period")
        ]
        if all(word.isdigit() for word in words):
            found = min(found, int(words[0]) / int(words[1]))
    return found


def runnable_beside_us() -> int:
    """How many processes of our cgroups are runnable on our cores, this one included."""
    own_cores, own_groups = os.sched_getaffinity(0), read("/proc/self/cgroup")
    count = 0
    for pid in processes.all_pids():
        fields = processes.stat_fields(pid)
        if fields[:1] == [b"R"] and int(fields[PROCESSOR_FIELD]) in own_cores:
            count += read(f"/proc/{pid}/cgroup") == own_groups
    return count


def free_memory() -> int:
    fields = dict(line.split(":") for line in read("/proc/meminfo").splitlines())
    found = int(fields.get("MemAvailable", "1048576").split()[0]) * 1024
    for group in control_groups("memory"):
        names = ("memory.max", "memory.high", "memory.limit_in_bytes")
        limits = (read(f"{group}/{name}").strip() for name in names)
        for limit in filter(str.isdigit, limits):
            usage = dict(line.split() for line in read(f"{group}/memory.stat").splitlines())
            found = min(found, int(limit) - int(usage.get("anon", usage.get("total_rss", 0))))
    return max(found, 0)


def raise_descriptor_limit() -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(soft, min(hard, 16384))
    resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return wanted


def threads_of_user() -> int:
    count = 0
    for pid in processes.all_pids():
        with contextlib.suppress(OSError):
            threads = os.stat(f"/proc/{pid}/task")
            count += threads.st_nlink - 2 if threads.st_uid == os.getuid() else 0
    return count


def free_processes() -> int:
    """What `ulimit -u` and `pids.max` leave. Both count threads; root is exempt from the first."""
    found = 1 << 22  # Linux's PID_MAX_LIMIT
    limit = resource.getrlimit(resource.RLIMIT_NPROC)[0]
    if limit != resource.RLIM_INFINITY and os.getuid() != 0:
        found = min(found, limit - threads_of_user())
    for group in control_groups("pids"):
        most, current = (read(f"{group}/pids.{name}").strip() for name in ("max", "current"))
        if most.isdigit() and current.isdigit():
            found = min(found, int(most) - int(current))
    return max(found, 0)


def speed() -> float:
    """A microbenchmark: millions of dict insertions in a CPU second, the best of five."""
    seconds = timeit.repeat(
        lambda: {str(number): number for number in range(5000)}, timer=time.thread_time, number=1
    )
    return 0.005 / max(min(seconds), 1e-6)


def probe() -> Probe:
    descriptors = raise_descriptor_limit()
    return Probe(cores(), free_memory(), descriptors, speed(), free_processes())
