#!/usr/bin/python3
"""Measures clushible beside other ways to run a playbook, on real sshds and real Ansible.

Needs root. The cluster lives in its own namespaces, and nothing outlives the command.
"""

import argparse
import dataclasses
import json
import os
import pathlib
import signal
import sys

from fleet import lab, measures, peers, questions
from fleet.contenders import CONTENDERS, WITHOUT, Programs
from fleet.scenarios import RACES

TOP = pathlib.Path(__file__).resolve().parents[2]
MEASURES = {
    **dict.fromkeys(RACES, measures.race),
    "scaling": measures.scaling,
    "sharing": measures.sharing,
    "startup": measures.startup,
    "peers": peers.everyone,
    "neighbours": peers.neighbours,
    "questions": questions.questions,
}


def names_among(known):
    def parse(text):
        for name in text.split(","):
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return text.split(",")

    return parse


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="contenders:\n"
        + "\n".join(f"  {name:22}{contender.about}" for name, contender in CONTENDERS.items())
        + f"\n  {'without-NAME':22}clushible without that accelerator; only if it is named",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("-w", "--workloads", type=names_among(MEASURES), help=f"of {', '.join(MEASURES)} (all)")
    add("-c", "--contenders", type=names_among({**CONTENDERS, **WITHOUT}), help="see below")
    add("-n", "--nodes", type=positive, help="instead of each workload's own number")
    add("-r", "--repeats", type=positive, default=3, help="runs behind each median (3)")
    add("--clushible", type=pathlib.Path, default=TOP / "build/clushible", help="the binary")
    add("--earlier", type=pathlib.Path, help="another build of it, to compare with")
    add("--ansible", default="/usr/bin/ansible-playbook", help="the runners' ansible-playbook")
    add("--mitogen", type=pathlib.Path, help="a folder with another Mitogen's two packages")
    add("--history", action="store_true", help="let clushible learn from its earlier repeats")
    add("--json", type=pathlib.Path, help="write every run's figures to this file")
    add("flags", nargs="*", help="after --, further flags for clushible")
    options = parser.parse_args()
    if os.geteuid() != 0:
        parser.error("needs root, for namespaces and control groups")
    options.workloads = options.workloads or list(MEASURES)
    other = options.mitogen and options.mitogen.resolve()
    chosen = other and {
        "PYTHONPATH": str(other),
        "ANSIBLE_STRATEGY_PLUGINS": str(other / "ansible_mitogen/plugins/strategy"),
    }
    binary, earlier = options.clushible.resolve(), options.earlier and options.earlier.resolve()
    options.programs = Programs(
        binary, options.ansible, options.flags, options.history, earlier, chosen or {}
    )
    if not options.contenders:
        mitogen = options.programs.has_mitogen
        options.contenders = [name for name in CONTENDERS if mitogen or "mitogen" not in name]
        if not earlier:
            options.contenders.remove("clushible-earlier")
    if "clushible-earlier" in options.contenders and not earlier:
        parser.error("clushible-earlier needs --earlier")
    ours = [name for name in options.contenders if name.startswith(("clushible", "without"))]
    if (ours or set(options.workloads) - set(RACES)) and not options.clushible.exists():
        parser.error(f"{options.clushible} is missing; build it, or give --clushible")
    return options


def main():
    options = parse_arguments()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if not lab.inside():
        return lab.enter(sys.argv)
    print(measures.describe_machine(options))
    figures = {}
    cluster = lab.Lab()
    for name in options.workloads:
        figures[name] = MEASURES[name](name, cluster, options)
        if options.json:
            options.json.write_text(json.dumps(figures, indent=1, default=dataclasses.asdict))
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except lab.BenchError as error:
        sys.exit(f"speed.py: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
