"""What it costs for hosts to read other hosts' facts."""

import contextlib
import pathlib
import re
import threading

from .contenders import CONTENDERS
from .measures import prepare, print_table
from .scenarios import Scenario

SAMPLE = 4  # readers under stock Ansible, which would take an hour for all


def job_for(lab, options, hosts, readers, peers, runners):
    job = prepare(lab, Scenario("peers.yml", 1, (None,) * runners, best_forks=8), options)
    job.nodes = [f"node{number:03}" for number in range(1, hosts + 1)]
    variables = f"ansible_port=2222\nreaders={readers}\npeers={peers}\n"
    variables += "ansible_python_interpreter=/usr/bin/python3\n"
    (job.project / "inventory.ini").write_text("\n".join([*job.nodes, "[all:vars]", variables]))
    return job


def runner_cpu(lab, contender, job):
    before = lab.cpu()[0]
    CONTENDERS[contender].run(job)
    return lab.cpu()[0] - before


def everyone(name, lab, options):
    """The cost of a reader is the difference between a run with one and a run with more."""
    hosts, figures = options.nodes or 500, {}
    for contender, readers in (("single-forks", 1 + SAMPLE), ("clushible", hosts)):
        one, more = (
            runner_cpu(lab, contender, job_for(lab, options, hosts, count, hosts, 1))
            for count in (1, readers)
        )
        figures[contender] = one + (more - one) * (hosts - 1) / (readers - 1)
    print_table(
        f"{name}: {hosts} hosts each read all hosts' facts; stock from a sample of {SAMPLE}",
        ["", "runner CPU s", "share of stock's"],
        [[who, cpu, cpu / figures["single-forks"]] for who, cpu in figures.items()],
    )
    return figures


def proportional_mb(pids):
    total = 0
    for pid in pids:
        with contextlib.suppress(OSError, TypeError):
            text = pathlib.Path(f"/proc/{pid}/smaps_rollup").read_text()
            total += int(re.search(r"^Pss:\s*(\d+)", text, re.M)[1])
    return total / 1024


def neighbours(name, lab, options):
    hosts = options.nodes or 2500
    job, is_over, peak = job_for(lab, options, hosts, 6, 6, 2), threading.Event(), [0]

    def watch():
        while not is_over.wait(0.5):
            pids = [pid for runner in job.runners for pid in lab.groups[runner].members()]
            peak[0] = max(peak[0], proportional_mb(pids))

    threading.Thread(target=watch, daemon=True).start()
    CONTENDERS["clushible"].run(job)
    is_over.set()
    figures = {"runners together": peak[0], "controller": job.controller_mb}
    print_table(
        f"{name}: six hosts read six others' facts, of {hosts} on two runners",
        ["", "peak MB"],
        [*map(list, figures.items())],
    )
    return figures
