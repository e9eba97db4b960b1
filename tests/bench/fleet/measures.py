"""The measurements. Each prints a table of medians, and returns every run's figures."""

import dataclasses
import os
import pathlib
import re
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import nullcontext

from . import scenarios
from .contenders import CONTENDERS, WITHOUT, Job
from .lab import BenchError, node_names


@dataclasses.dataclass
class Sample:
    seconds: float
    runner_cpu: float
    node_cpu: float
    controller_mb: float
    main_cpu: float  # the part of runner_cpu that one process alone can do; 0 for clushible


def describe_machine(options):
    model = re.search(r"model name\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text())
    version = subprocess.run(
        [options.ansible, "--version"], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}; "
        f"{version.stdout.splitlines()[0]}; medians of {options.repeats}"
    )


def prepare(lab, scenario, options):
    nodes = lab.write_inventory(scenario.nodes, scenario.manager)
    runners, forks = lab.reset(scenario.caps), scenario.best_forks or len(nodes)
    return Job(lab.project, scenario.playbook, nodes, runners, forks, options.programs)


def converge(lab, scenario, options):
    job = prepare(lab, dataclasses.replace(scenario, caps=(None,), best_forks=16), options)
    CONTENDERS["clushible"].run(job)


def measure(lab, scenario, contender, options):
    job = prepare(lab, scenario, options)
    main_cpu = lab.project / "main_cpu"
    main_cpu.write_text("")
    before, start = lab.cpu(), time.monotonic()
    recap = {**CONTENDERS, **WITHOUT}[contender].run(job)
    seconds = time.monotonic() - start
    if sorted(recap) != job.nodes:
        raise BenchError(f"{contender} reports {len(recap)} of {len(job.nodes)} nodes")
    used = (now - then for now, then in zip(lab.cpu(), before))
    in_main = sum(map(float, main_cpu.read_text().split()))
    return Sample(seconds, *used, job.controller_mb, in_main), recap


def take_turns(lab, entries, options, same_recap=True):
    """`entries` maps labels to (scenario, contender). Turns spread the machine's drift evenly."""
    samples = {label: [] for label in entries}
    first = None
    for _ in range(options.repeats):
        for label in list(samples):
            scenario, contender = entries[label]
            try:
                sample, recap = measure(lab, scenario, contender, options)
            except BenchError as error:
                if contender.startswith("clushible") or not first:
                    raise
                print(f"{label} is left out: ...{str(error)[-300:]}")
                del samples[label]
                continue
            print(f"  {label}: {sample.seconds:.1f} s", file=sys.stderr)
            samples[label].append(sample)
            first = first or recap
            for host in recap:
                if same_recap and recap[host] != first[host]:
                    raise BenchError(f"{label} counts {recap[host]} on {host}, not {first[host]}")
    return samples


def medians(samples):
    return {
        label: Sample(*map(statistics.median, zip(*map(dataclasses.astuple, runs))))
        for label, runs in samples.items()
    }


def print_table(title, heads, rows):
    cells = [[c if isinstance(c, str) else f"{c:.2f}" for c in row] for row in [heads, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells)]
    print(f"\n{title}")
    for label, *figures in cells:
        print(label.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="   ", flush=True)


def race(name, lab, options):
    scenario = scenarios.RACES[name].resized(options.nodes)
    with lab.booted.running(node_names(scenario.nodes)) if scenario.manager else nullcontext():
        if scenario.converged:
            converge(lab, scenario, options)
        samples = take_turns(lab, {who: (scenario, who) for who in options.contenders}, options)
    middle = medians(samples)
    base = middle[options.contenders[0]]
    print_table(
        f"{name}: {scenario}; equal recaps; ratios against {options.contenders[0]}",
        ["", "seconds", "times faster", "runner CPU s", "times less", "in main", "node CPU s"],
        [
            [who, it.seconds, base.seconds / it.seconds]
            + [it.runner_cpu, base.runner_cpu / it.runner_cpu, it.main_cpu, it.node_cpu]
            for who, it in middle.items()
        ],
    )
    return samples


def scaling(name, lab, options):
    sized = {count: it.resized(options.nodes) for count, it in scenarios.SCALING.items()}
    samples = take_turns(lab, {count: (it, "clushible") for count, it in sized.items()}, options)
    middle = medians(samples)
    print_table(
        f"{name}: {sized[1]} each; equal recaps",
        ["runners", "seconds", "share of linear", "runner CPU s"],
        [
            [str(count), it.seconds, middle[1].seconds / it.seconds / count, it.runner_cpu]
            for count, it in middle.items()
        ],
    )
    return samples


def sharing(name, lab, options):
    sized = {label: it.resized(options.nodes) for label, it in scenarios.SHARING.items()}
    for scenario in sized.values():
        converge(lab, scenario, options)
    entries = {label: (scenario, "clushible") for label, scenario in sized.items()}
    samples = take_turns(lab, entries, options, same_recap=False)
    middle = medians(samples)
    print_table(
        f"{name}: {sized['apart']}; then with a run_once and a template over all hosts' facts",
        ["", "seconds", "times the cost", "runner CPU s"],
        [
            [label, it.seconds, it.seconds / middle["apart"].seconds, it.runner_cpu]
            for label, it in middle.items()
        ],
    )
    return samples


def startup(name, lab, options):
    """The workload's first task makes a folder, whose time stamp tells when work began."""
    scenario = scenarios.STARTUP.resized(options.nodes)
    stamp = lab.project / "started"
    figures = {"single": [], "clushible": [], "controller_mb": []}
    for _ in range(options.repeats):
        for contender, hosts in (("single", 1), ("clushible", scenario.nodes)):
            shutil.rmtree(stamp, ignore_errors=True)
            job = prepare(lab, scenario, options)
            job.nodes = job.nodes[:hosts]
            start = time.time()
            CONTENDERS[contender].run(job)
            figures[contender].append(stamp.stat().st_mtime - start)
        figures["controller_mb"].append(job.controller_mb)
    single, ours, memory = map(statistics.median, figures.values())
    print_table(
        f"{name}: {scenario}",
        ["", "median"],
        [
            ["one ansible-playbook over SSH, seconds to its first task", single],
            ["clushible, seconds to its first task", ours],
            ["the difference", ours - single],
            ["the controller's peak memory, MB", memory],
        ],
    )
    return figures
