"""Stands in for the controller, for one fixed case: two batches that lose no host.

It speaks to a launcher of its own. src/schedule/meeting.cpp has the real rules of a meeting.
"""

from __future__ import annotations

import contextlib
import json
import operator
import os
import select
import subprocess
import sys
import time
from typing import Any, Iterator

from ..wire import messages

HOSTS = ["a", "b", "c", "d"]
OWNERS = {"0": [0, 2], "1": [1, 3]}  # by attempt
LAUNCHER = """
import pathlib, sys
top = pathlib.Path(sys.argv[1])
sys.path.append(str(top))
from clushible_runner.launcher import relay
relay.main({str(path.relative_to(top)): path.read_text("utf-8")
    for pattern in ("*.py", "*.txt") for path in top.rglob(pattern)})
"""
TROUBLE = ("fault", "abort", "refusal", "stopped")


class Failure(Exception):
    """The run has broken down. It says how."""


def release_for(arrivals: list[dict[str, Any]]) -> messages.Release:
    key = min(arrival["key"] for arrival in arrivals)
    here = [arrival for arrival in arrivals if arrival["key"] == key]
    release = messages.Release(
        key,
        status=[change for arrival in arrivals for change in arrival["status"]],
        effects=[arrival["effects"] for arrival in arrivals if arrival["effects"]],
        count=sum(arrival["count"] for arrival in here),
        last=min(
            (arrival["once"] for arrival in here if arrival["once"] is not None), default=None
        ),
        flushes=any(arrival["flushes"] for arrival in here),
    )
    files = [file for arrival in here for file in arrival["files"]]
    files.sort(key=operator.itemgetter(0))
    release.files = list(dict.fromkeys(name for _, name in files))
    if tallies := [arrival["tally"] for arrival in arrivals if arrival["tally"]]:
        share = sum(tally["failed"] for tally in tallies) / tallies[0]["size"]
        limit = tallies[0]["percentage"]
        release.exceeded = limit is not None and share > limit / 100
        release.breaks = release.exceeded or any(tally["breaks"] for tally in tallies)
        count = "failed_if_exceeded" if release.exceeded else "failed"
        release.stops = release.breaks and sum(t[count] - t["left"] for t in tallies) >= 0
    return release


class Controller:
    def __init__(
        self, library: str, project: str, environment: dict[str, str], deadline: float
    ) -> None:
        self.project = project
        self.deadline = deadline
        self.lines: list[str] = []  # all that the runner has sent
        self.counters: dict[str, list[int]] = {}
        self.last_result = 0.0
        self.granted: list[int] = []
        self.live = set(OWNERS)
        self.arrivals: dict[str, dict[str, Any]] = {}
        self.answers: dict[int, list[str]] = {}
        self.is_fatal = False  # the step under way has any_errors_fatal
        self.launcher = subprocess.Popen(
            [sys.executable, "-ISc", LAUNCHER, library],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )

    def send(self, channel: str, message: messages.Message) -> None:
        assert self.launcher.stdin
        with contextlib.suppress(BrokenPipeError):
            self.launcher.stdin.write(f"{channel} {messages.encode(message)}\n".encode())

    def received(self) -> Iterator[str]:
        assert self.launcher.stdout
        rest = b""
        while select.select([self.launcher.stdout], [], [], self.time_left())[0]:
            if not (data := os.read(self.launcher.stdout.fileno(), 1 << 16)):
                raise Failure("its launcher has ended")
            *lines, rest = (rest + data).split(b"\n")
            yield from (line.decode(errors="replace") for line in lines)
        raise TimeoutError()

    def time_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def grant(self, attempt: str, claim: dict[str, Any]) -> None:
        hosts = [host for host in messages.from_ranges(claim["hosts"]) if host in OWNERS[attempt]]
        hosts = [host for host in hosts if host not in self.granted]
        self.granted += hosts
        self.send(attempt, messages.Grant(hosts, True, []))

    def arrive(self, attempt: str, arrival: dict[str, Any]) -> None:
        self.arrivals[attempt] = arrival
        if set(self.arrivals) != self.live:
            return
        arrivals = [self.arrivals.pop(attempt) for attempt in sorted(self.live)]
        release = release_for(arrivals)
        here = [arrival for arrival in arrivals if arrival["key"] == release.key]
        if here[0]["ends_step"]:
            release.fatal = self.is_fatal and any(arrival["troubled"] for arrival in arrivals)
        else:
            self.is_fatal = any(arrival["fatal"] for arrival in here)
        for member in self.live:
            self.send(member, release)

    def request(self, request: dict[str, Any]) -> None:
        if request["topic"] == "abort":
            raise Failure(request["text"])
        if request["topic"] != "pull":
            return self.send("-", messages.Reply(request["id"], None))
        self.answers[request["id"]] = []
        for attempt in self.live:
            self.send(attempt, messages.Query(request["id"], request["text"]))

    def answer(self, answer: dict[str, Any]) -> None:
        parcels = self.answers[answer["id"]]
        parcels.append(answer["parcel"])
        if len(parcels) == len(self.live):
            self.send("-", messages.Reply(answer["id"], list(filter(None, parcels))))

    def hear(self, channel: str, kind: str, *values: Any) -> None:
        if kind in TROUBLE or (kind == "remark" and "no fork server" in values[0]):
            raise Failure(values[0].strip().splitlines()[-1])
        if kind == "beat":
            self.send("-", messages.Beat(values[0]))
        elif kind == "parsed":
            self.send("z", messages.Targets(HOSTS))
        elif kind == "survey":
            for attempt in OWNERS:
                limit = [[0, len(HOSTS) - 1]]
                start = messages.Start("trial", int(attempt), "free", 0, 2, 2, limit, meets=True)
                self.send("z", start)
        elif kind == "claim":
            self.grant(channel, values[0])
        elif kind == "arrive":
            self.arrive(channel, values[0])
        elif kind == "request":
            self.request(values[0])
        elif kind == "answer":
            self.answer(values[0])
        elif kind == "end":
            self.last_result = time.monotonic()
        elif kind == "done":
            self.counters[HOSTS[values[0]]] = values[3]
        elif kind == "closed":
            self.live.remove(channel)

    def run(self, arguments: list[str], accelerate: bool) -> None:
        inquiry = dict(arguments="", facts=[], keep="all", listing=[], module="", raw=False)
        inquiry.update(compares=False, vaults=[], as_ansible=False, limit="", forks=0)
        order = messages.Open(
            project=self.project,
            program=sys.executable,
            vault_file="",
            arguments=arguments,
            lease=60,
            task_timeout=0,
            accelerate=accelerate,
            mitogen=False,
            known_files={},
            shipment=None,
            inquiry=inquiry,
            environment={},
            no_limit=False,
            has_peers=False,
            began=time.time(),
        )
        try:
            self.send("-", order)
            for line in self.received():
                self.lines.append(line)
                channel, _, body = line.partition(" ")
                if body:
                    self.hear(channel, *json.loads(body))
                if not self.live:
                    return
        finally:
            self.launcher.terminate()  # it ends its processes and removes its directory
            self.launcher.communicate()
