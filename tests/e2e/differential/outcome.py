"""What a run left behind, and the ways in which a split run can differ from the reference."""

import dataclasses
import difflib
import json

from harness.project import COUNTERS


@dataclasses.dataclass
class Outcome:
    exit: int
    hosts: dict  # each host's counters; from clushible also its state and runner
    stats: dict  # what set_stats gathered
    notes: list  # in the order written; the reference has marks among them
    files: dict  # the text of each file in out/
    output: str

    @classmethod
    def collect(cls, project, status, summary, output=""):
        return cls(
            exit=status,
            hosts=summary["hosts"],
            stats=summary.get("stats") or {},
            notes=[json.loads(line) for line in (project / "notes.jsonl").read_text().splitlines()],
            files={path.name: path.read_text() for path in sorted(project.glob("out/*"))},
            output=output,
        )


def spell(note):
    rest = {key: note[key] for key in note if key not in ("host", "say") and note[key] is not None}
    return f"{note['host']}: {note['say']} {json.dumps(rest) if rest else ''}".rstrip()


def recap_lines(outcome):
    return [
        f"{host}: " + " ".join(f"{name}={counters[name]}" for name in COUNTERS)
        for host, counters in sorted(outcome.hosts.items())
        if any(counters[name] for name in COUNTERS)
    ]


def notes_by_host(outcome):
    notes = [note for note in outcome.notes if "mark" not in note]
    return [spell(note) for note in sorted(notes, key=lambda note: note["host"])]


def stages(reference, lockstep):
    """Cuts the reference's notes where a split run must wait for all of its hosts."""
    cut = [[]]
    for note in reference.notes:
        if note.get("once"):
            cut += [[note], []]
        elif "mark" not in note:
            cut[-1].append(note)
        elif lockstep or note["mark"] == "play":
            cut.append([])
    return [stage for stage in cut if stage]


def staged_lines(notes, sizes):
    """Hosts may overtake each other within a stage, so each is sorted."""
    lines, start = [], 0
    for size in sizes:
        lines += sorted(spell(note) for note in notes[start:][:size]) + ["(all wait)"]
        start += size
    return lines


def state_faults(case, reference, ours):
    if case.setting("states") == "any":
        return
    done = {note["host"] for note in reference.notes if note.get("say") == "done"}
    for host in case.targets.split(","):
        counters = reference.hosts.get(host, dict.fromkeys(COUNTERS, 0))
        if counters["failed"] and reference.exit != 0:
            allowed = ("failed", "unreachable") if counters["unreachable"] else ("failed",)
            if counters["rescued"]:  # Ansible counts some failures that a rescue then undoes
                allowed += ("changed",) if counters["changed"] else ("ok",)
        elif counters["unreachable"]:
            allowed = ("unreachable",)
        elif case.marks_done and host not in done:
            allowed = ("not_run", "failed")
        elif case.marks_done or reference.exit == 0:
            allowed = ("changed",) if counters["changed"] else ("ok", "unmatched")
        else:
            continue
        if ours.hosts[host]["state"] not in allowed:
            yield f"{host} is {ours.hosts[host]['state']}, expected {' or '.join(allowed)}"
    if (reference.exit == 0) != (ours.exit == 0):
        yield f"exit status {ours.exit}, but ansible-playbook's was {reference.exit}"


def difference(title, expected, found):
    if expected == found:
        return []
    lines = difflib.unified_diff(expected, found, "ansible-playbook", "clushible", lineterm="", n=8)
    return ["\n".join([f"{title}:", *lines])]


def differences(case, reference, ours, lockstep):
    """Returns a readable text for each way in which the two runs differ."""
    found = difference("the notes of each host", notes_by_host(reference), notes_by_host(ours))
    if not found:
        cut = stages(reference, lockstep)
        sizes = [len(stage) for stage in cut]
        expected = staged_lines([note for stage in cut for note in stage], sizes)
        found += difference("the order of the notes", expected, staged_lines(ours.notes, sizes))
    found += difference("the recap", recap_lines(reference), recap_lines(ours))
    for title, field in (("the files", "files"), ("set_stats", "stats")):
        texts = [
            json.dumps(getattr(run, field), indent=1, sort_keys=True) for run in (reference, ours)
        ]
        found += difference(title, *(text.splitlines() for text in texts))
    return found + list(state_faults(case, reference, ours))


def part_differences(reference, ours, owes):
    """Hosts that were worked on do all that they do in the whole; others at most `run_once`.

    A play on localhost runs in each part. A handler runs where something has changed, so one with
    `run_once` may run on another host. If the run before `owes` handlers, those run besides.
    """

    def lines(outcome, is_wanted):
        notes = [n for n in outcome.notes if "mark" not in n and is_wanted(n)]
        notes = [n for n in notes if not (n.get("handler") and (owes or n.get("once")))]
        return [spell(note) for note in sorted(notes, key=lambda note: note["host"])]

    def is_worked_on(note):
        return note["host"] in ours.hosts

    found = difference("the notes", lines(reference, is_worked_on), lines(ours, is_worked_on))
    allowed = lines(
        reference, lambda n: n.get("once") or n.get("handler") or n["host"] == "localhost"
    )
    for line in lines(ours, lambda note: not is_worked_on(note)):
        found += [f"a bystander has done this: {line}"] * (line not in allowed)
    for host, entry in ours.hosts.items():
        for name in ("failed", "unreachable"):
            if entry[name] != reference.hosts.get(host, {}).get(name, 0):
                found.append(f"{host} has {name}={entry[name]}")
    for name, text in ours.files.items():
        found += difference(name, reference.files.get(name, "").splitlines(), text.splitlines())
    return found
