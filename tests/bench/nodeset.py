#!/usr/bin/python3
"""Times `clushible nodeset -f` beside ClusterShell's `nodeset -f`, and on ten times the names."""

import argparse
import itertools
import pathlib
import random
import resource
import subprocess

TOP = pathlib.Path(__file__).resolve().parents[2]


def cray(count, dice):
    places = itertools.product(range(1000, 9999), range(8), range(8), range(2), range(2))
    kept = (place for place in places if dice.random() >= 0.03)
    return ["x{}c{}s{}b{}n{}".format(*place) for place in itertools.islice(kept, count)]


def scattered(count, dice):
    return [f"n{number}" for number in dice.sample(range(count * 10), count)]


def unrelated(count, dice):
    return ["a{}b{}c{}d{}e{}".format(*dice.choices(range(9999), k=5)) for _ in range(count)]


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fold(command, names, rounds):
    """The least CPU time of the whole process, and its output. Neither program waits or forks."""
    # ClusterShell drops the last character of a line that has no end.
    text, times = "".join(f"{name}\n" for name in names).encode(), []
    for _ in range(rounds):
        start = children_seconds()
        output = subprocess.run(command, input=text, stdout=subprocess.PIPE, check=True).stdout
        times.append(children_seconds() - start)
    return min(times), output


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clushible", default=TOP / "build/clushible", help="an optimised build")
    ours = [parser.parse_args().clushible, "nodeset", "-f"]
    print(f"{'names':20}{'ClusterShell':>13}{'clushible':>11}{'faster':>8}{'10x names':>11}")
    # ClusterShell compares all pairs of unrelated names, which takes minutes.
    for make, count, compared in (
        (cray, 10**4, True),
        (scattered, 10**5, True),
        (unrelated, 10**4, False),
    ):
        names = make(count, random.Random(1))
        seconds, folded = fold(ours, names, 9)
        growth = fold(ours, make(count * 10, random.Random(1)), 5)[0] / seconds
        theirs, faster = "-", "-"
        if compared:
            slow, expected = fold(["nodeset", "-f"], names, 1)
            if folded != expected:
                raise SystemExit(f"the folds of the {make.__name__} names differ")
            theirs, faster = f"{slow:.2f} s", f"{slow / seconds:.0f}x"
        label = f"{count:,} {make.__name__}"
        print(f"{label:20}{theirs:>13}{seconds * 1000:>8.0f} ms{faster:>8}{growth:>10.1f}x")


if __name__ == "__main__":
    main()
