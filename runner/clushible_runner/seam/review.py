"""For maintainers: what a release has changed of all that the table lists. See review-ansible."""

from __future__ import annotations

import os
import sys

from . import check
from .table import HERE, Entry, Function, Release, entries_for, release_of

HEADING = """\
# A fingerprint of each function of the table in each tested release, and of all its files.
# Written by `runner/review-ansible --record`.
"""


def record(release: Release) -> None:
    columns = {known: check.recorded(known) for known in check.tested()}
    functions = [entry for entry in entries_for(release) if isinstance(entry, Function)]
    columns[release] = {str(entry): check.fingerprint(entry.function) for entry in functions}
    columns[release][check.WHOLE] = check.installed()
    releases = sorted(columns)
    names = {str(e) for known in releases for e in entries_for(known) if isinstance(e, Function)}
    lines = [[check.spell(known) for known in releases]]
    lines += [
        [columns[known].get(name, "-") for known in releases] + [name]
        for name in sorted({check.WHOLE, *names})
    ]
    with open(os.path.join(HERE, "tested.txt"), "w") as file:
        file.write(HEADING)
        file.writelines(" ".join(word.ljust(8) for word in line).rstrip() + "\n" for line in lines)


def changes(like: Release) -> list[tuple[Entry, str]]:
    found, prints = dict(check.faults(like)), check.recorded(like)
    for entry in entries_for(like):
        if isinstance(entry, Function) and entry not in found:
            if check.fingerprint(entry.function) != prints.get(str(entry)):
                found[entry] = f"is not as in {check.spell(like)}"
    return list(found.items())


def report() -> int:
    verdict = check.judge()
    is_decided = verdict.mode == "basic" or check.is_as_tested(verdict.like)
    condition = "" if is_decided else ", if it passes the self-test"
    print(f"ansible-core {check.version()} gets the {verdict.mode} mode{condition}")
    found = changes(verdict.like) if verdict.like else []
    for entry, fault in found:
        print(f"{entry} {fault}\n    {entry.purpose}; without it: no {entry.loss}")
        if isinstance(entry, Function) and fault.startswith("is not as"):
            code = entry.function.__code__
            print(f"    {code.co_filename}:{code.co_firstlineno}")
    print(f"{len(found)} entries differ from {check.spell(verdict.like)} as it was tested")
    return 1 if found else 0


def main() -> int:
    if sys.argv[1:] != ["--record"]:
        return report()
    release = release_of(check.version())
    found = check.faults(release)
    for entry, fault in found:
        print(f"{entry} {fault}; mend {entry.loss}.txt and the code that uses it first")
    if not found:
        record(release)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
