#!/usr/bin/python3
"""What the controller alone costs, with synthetic runners that speak the real protocol."""

import argparse
import os
import pathlib
import re
import statistics
import subprocess
import tempfile
import time

HERE = pathlib.Path(__file__).resolve().parent
CASES = [(1000, 300, 8), (10000, 300, 8), (10000, 300, 256)]  # hosts, tasks, runners


def watch(process):
    """Its own CPU seconds and peak megabytes, without those of its children."""
    proc, peak = pathlib.Path(f"/proc/{process.pid}"), 0
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
        if found := re.search(r"VmHWM:\s*(\d+)", (proc / "status").read_text()):
            peak = int(found[1]) / 1024
        time.sleep(0.01)
    user, system = (proc / "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK"), peak


def measure(binary, hosts, tasks, runners):
    with tempfile.TemporaryDirectory() as directory:
        argv = [binary, "-c", "/dev/null", "--state-dir", directory, "--playbook", "site.yml"]
        argv += ["-w", f"n[1-{hosts}]", "--runners", f"r[1-{runners}]", "--quiet"]
        argv += ["--launch-command", f"{HERE / 'synthetic_runner.py'} {hosts} {tasks}"]
        env = {**os.environ, "CLUSHIBLE_SYSLOG_SOCKET": f"{directory}/no-syslog"}
        start = time.monotonic()
        process = subprocess.Popen(argv, cwd=directory, env=env, stderr=subprocess.PIPE)
        cpu, peak = watch(process)
        seconds, errors = time.monotonic() - start, process.communicate()[1]
        if process.returncode != 0:
            raise SystemExit(f"clushible ended with {process.returncode}:\n{errors.decode()}")
        return seconds, cpu, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clushible", type=pathlib.Path, default=HERE / "../../build/clushible")
    parser.add_argument("-r", "--repeats", type=int, default=3, help="runs behind each median (3)")
    options = parser.parse_args()
    print(" hosts  tasks  runners  seconds  events a second  controller CPU s  peak MB")
    for hosts, tasks, runners in CASES:
        binary = options.clushible.resolve()
        runs = [measure(binary, hosts, tasks, runners) for _ in range(options.repeats)]
        seconds, cpu, peak = map(statistics.median, zip(*runs))
        rate = 2 * hosts * tasks / seconds
        print(f"{hosts:6}{tasks:7}{runners:9}{seconds:9.1f}{rate:17,.0f}{cpu:18.1f}{peak:9.0f}")


if __name__ == "__main__":
    main()
