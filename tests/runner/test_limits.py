"""A runner is judged by its own limits, and sweeps only what is surely dead."""

import os

from clushible_runner import scratch
from clushible_runner.launcher import probe


def test_the_tightest_control_group_counts(monkeypatch):
    files = {
        "/proc/self/cgroup": "0::/job/step\n",
        "/proc/meminfo": "MemAvailable: 900000000 kB\n",
        "/sys/fs/cgroup//job/memory.max": "max\n",
        "/sys/fs/cgroup//job/memory.high": "5000\n",
        "/sys/fs/cgroup//job/memory.stat": "anon 1000\n",
        "/sys/fs/cgroup//job/pids.max": "40\n",
        "/sys/fs/cgroup//job/pids.current": "14\n",
        "/sys/fs/cgroup//job/step/pids.max": "max\n",
        "/sys/fs/cgroup//job/step/pids.current": "3\n",
    }
    monkeypatch.setattr(probe, "read", lambda path: files.get(path, ""))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(128))
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "4")
    assert (probe.cores(), probe.free_memory(), probe.free_processes()) == (4, 4000, 26)


def test_a_confined_runner_counts_itself_as_runnable():
    assert probe.runnable_beside_us() >= 1


def test_a_directory_whose_lock_is_invisible_is_swept_only_if_its_process_is_gone(tmp_path):
    here, pid, start_time = scratch.identity_of(os.getpid())
    owners = {"alive": [here, pid, start_time], "dead": [here, pid, "0"], "far": ["far", pid, "0"]}
    for name, owner in owners.items():
        (tmp_path / f"clushible-{name}").mkdir()
        (tmp_path / f"clushible-{name}" / scratch.LOCK_FILE).write_text("\n".join(owner))
    scratch.sweep(str(tmp_path))
    assert sorted(os.listdir(tmp_path)) == ["clushible-alive", "clushible-far"]
