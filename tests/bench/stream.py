#!/usr/bin/python3
"""What it costs to give Ansible's default callback one run, with real Ansible on this machine.

The tasks need no node, so that they are as cheap as tasks get and the callback's share is largest.
One host sleeps in its first task, so that the others' results must be held back. CPU is that of
the whole machine, which must be otherwise idle.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
TASKS = [
    {"debug": {"msg": "{{ inventory_hostname }}"}},
    {"set_fact": {"seen": "{{ inventory_hostname | upper }}"}},
    {"assert": {"that": "seen is defined"}},
    {"fail": {}, "when": "seen is undefined"},
]
SLOW = {"debug": {"msg": "{{ lookup('pipe', 'sleep 20') }}"}, "when": "inventory_hostname == 'n1'"}


def busy_seconds():
    user, nice, system = Path("/proc/stat").read_text().split()[1:4]
    return (int(user) + int(nice) + int(system)) / os.sysconf("SC_CLK_TCK")


def largest_megabytes(pid):
    """The peak of this process, or of the largest below it."""
    sizes = [0]
    with contextlib.suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text()
        sizes += [int(size) >> 10 for size in re.findall(r"VmHWM:\s*(\d+)", status)]
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            sizes += map(largest_megabytes, children.read_text().split())
    return max(sizes)


def measure(label, argv, directory):
    env = {**os.environ, "CLUSHIBLE_SYSLOG_SOCKET": f"{directory}/no-syslog"}
    env.update(CLUSHIBLE_CONFIG=f"{directory}/clushible.toml", ANSIBLE_INVENTORY="hosts")
    began, before, peak = time.monotonic(), busy_seconds(), 0
    with open(directory / "output", "w+b") as output:
        child = subprocess.Popen(
            argv, cwd=directory, env=env, stdin=subprocess.DEVNULL, stdout=output
        )
        while child.poll() is None:
            peak = max(peak, largest_megabytes(child.pid))
            time.sleep(0.5)
        seconds, cpu = time.monotonic() - began, busy_seconds() - before
        if child.returncode != 0:
            raise SystemExit(f"{label}: status {child.returncode}")
        output.seek(0)
        results = sum(line.startswith((b"ok: [", b"skipping: [")) for line in output)
    print(f"{label:28}{seconds:8.1f}{cpu:8.1f}{peak:20}{results:17,}", flush=True)
    return cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clushible", type=Path, default=HERE / "../../build/clushible")
    parser.add_argument("--ansible", default=shutil.which("ansible-playbook"))
    parser.add_argument("--hosts", type=int, default=2000)
    parser.add_argument("--tasks", type=int, default=100)
    options = parser.parse_args()
    binary = options.clushible.resolve()
    tasks = [SLOW, *(TASKS[number % len(TASKS)] for number in range(options.tasks - 1))]
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        (directory / "hosts").write_text(f"n[1:{options.hosts}]\n")
        (directory / "clushible.toml").write_text(
            f'[ansible]\nplaybook_cmd = "{os.path.abspath(options.ansible)}"\n'
            f'[clushible]\nstate_dir = "{directory}/state"\n'
        )
        play = {"hosts": "all", "gather_facts": False, "tasks": tasks}
        (directory / "site.yml").write_text(json.dumps([play]))
        print(f"{'':28} seconds   CPU s  largest process MB  results printed")
        without = measure("no callback", [binary, "--all", "--quiet", "site.yml"], directory)
        with_it = measure("default", [binary, "ansible-playbook", "site.yml"], directory)
        print(f"CPU with the callback: {with_it / without:.2f} times")


if __name__ == "__main__":
    main()
