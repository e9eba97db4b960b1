"""One module and one fact for many nodes, beside the `ansible` command."""

import os
import pathlib
import shlex
import statistics
import subprocess
import time

from .lab import BenchError
from .measures import prepare, print_table
from .scenarios import Scenario

KERNEL = os.uname().release
# Our arguments, and those with which `ansible` does the same work.
QUESTIONS = {
    "-m shell": (["-m", "shell", "--args", "uname -r"], ["-m", "shell", "-a", "uname -r"]),
    "facts kernel": (["facts", "kernel"], ["-m", "setup", "-a", "gather_subset=min filter=kernel"]),
}


def ask_clushible(job, words):
    state = job.project.parent / "state"
    argv = [job.programs.clushible, *words, "-c", "/dev/null", "--state-dir", state]
    argv += ["-w", ",".join(job.nodes), "--runners", job.runners[0], "-i", "inventory.ini"]
    argv += ["--playbook-cmd", job.programs.ansible, *job.programs.flags]
    env = {**os.environ, "CLUSHIBLE_SYSLOG_SOCKET": str(state / "no-syslog")}
    return subprocess.run(argv, cwd=job.project, env=env, capture_output=True, text=True)


def ask_ansible(job, words):
    program = str(pathlib.Path(job.programs.ansible).with_name("ansible"))
    words = [program, "all", "-i", "inventory.ini", "-f", str(job.best_forks), *words]
    command = f"cd {shlex.quote(str(job.project))} && {shlex.join(words)}"
    return subprocess.run(["ssh", "-n", job.runners[0], command], capture_output=True, text=True)


def seconds_for(ask, words, lab, scenario, options):
    job = prepare(lab, scenario, options)
    start = time.monotonic()
    done = ask(job, words)
    if done.returncode != 0 or KERNEL not in done.stdout:
        raise BenchError(f"{words} gave no answer:\n{done.stdout[-3000:]}{done.stderr}")
    return time.monotonic() - start


def questions(name, lab, options):
    scenario = Scenario("", 100, (None,), best_forks=16).resized(options.nodes)
    figures, rows = {}, []
    for label, (ours, theirs) in QUESTIONS.items():
        turns = [(ask_ansible, theirs), (ask_clushible, ours)]
        figures[label] = [
            [seconds_for(*turn, lab, scenario, options) for turn in turns]
            for _ in range(options.repeats)
        ]
        stock, clushible = map(statistics.median, zip(*figures[label]))
        rows.append([label, stock, clushible, stock / clushible])
    print_table(
        f"{name}: {scenario.nodes} nodes, one runner",
        ["", "ansible s", "clushible s", "times faster"],
        rows,
    )
    return figures
