"""Runs the self-test's playbook plain and split, and compares what a callback has seen of each."""

from __future__ import annotations

import concurrent.futures
import contextlib
import dataclasses
import json
import os
import pathlib
import shutil
import subprocess
import sys
import time
from typing import Any, Iterator

from .. import processes
from .controller import HOSTS, Controller, Failure

SECONDS = 19
ON_TRIAL = "on-trial"  # in the directory of logs, it tells the Ansible on trial to need no trial
SECRET = "hush"  # each secret of the project has this in it
PROJECT = pathlib.Path(__file__).with_name("project")
ARGUMENTS = ["site.yml", "--skip-tags=left-out", "--extra-vars=given='by hand'", "--diff"]
# As this process has found Ansible, but without the site's wrapper, which may add arguments.
START = """\
import runpy, sys
path = {path!r}
sys.path[:] = [entry for entry in sys.path[1:] if entry not in path] + path
runpy.run_module("ansible.cli.playbook", run_name="__main__")
"""


@dataclasses.dataclass
class Outcome:
    mode: str
    reason: str = ""
    leaks: bool = False
    is_final: bool = True  # not if the runner was too busy to tell


def seen_in(project: pathlib.Path) -> dict[str, list[Any]]:
    """By host: each task's name and result, and at last the counters."""
    seen: dict[str, list[Any]] = {host: [] for host in HOSTS}
    for path in (project / "seen").iterdir():
        for host, *rest in map(json.loads, path.read_text().splitlines()):
            seen[host].append(rest)
    return seen


def differences(plain: dict[str, list[Any]], ours: dict[str, list[Any]]) -> Iterator[str]:
    for host in HOSTS:
        for expected, found in zip([*plain[host], ["the end"]], [*ours[host], ["the end"]]):
            if expected != found:
                yield f"'{expected[0]}' gives another result than in a plain run"


class Trial:
    def __init__(self, directory: str) -> None:
        self.library = os.path.join(directory, "lib")
        self.top = pathlib.Path(directory, "trial")
        self.logs = self.top / "logs"
        self.logs.mkdir(parents=True)
        (self.logs / ON_TRIAL).touch()
        self.deadline = time.monotonic() + SECONDS

    def lay_out(self, name: str) -> tuple[pathlib.Path, dict[str, str]]:
        """A copy of the project, and an environment without the site's settings."""
        project = self.top / name
        shutil.copytree(PROJECT, project)
        (project / "seen").mkdir()
        path = [os.path.abspath(entry) for entry in sys.path]
        (project / "start.py").write_text(START.format(path=path))
        environment = {
            n: v for n, v in os.environ.items() if not n.lstrip("_").startswith("ANSIBLE_")
        }
        environment.update(
            ANSIBLE_CONFIG=str(project / "ansible.cfg"),
            ANSIBLE_HOME=str(project / "home"),
            CLUSHIBLE_RUNNER_LOG_DIR=str(self.logs),
            CLUSHIBLE_LIBRARY=self.library,
        )
        return project, environment

    def run_plain(self) -> dict[str, list[Any]] | None:
        """None if it has run out of time."""
        project, environment = self.lay_out("plain")
        null, words = subprocess.DEVNULL, [sys.executable, "start.py", *ARGUMENTS]
        with subprocess.Popen(
            words, cwd=project, env=environment, stdin=null, stdout=null, stderr=null
        ) as process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(self.deadline - time.monotonic())
                return seen_in(project)
            processes.kill_descendants(process.pid)
            process.kill()
        return None

    def run_split(self, mode: str, plain: concurrent.futures.Future[Any]) -> Outcome:
        project, environment = self.lay_out(mode)
        controller = Controller(self.library, str(project), environment, self.deadline)
        began, failure = time.monotonic(), ""
        try:
            controller.run(["start.py", *ARGUMENTS], accelerate=mode == "full")
        except Failure as error:
            failure = str(error)
        except TimeoutError:
            has_hung = time.monotonic() - max(began, controller.last_result) > SECONDS / 2
            return Outcome("basic", "has not ended in time", is_final=has_hung and plain.done())
        if any(SECRET in line for line in controller.lines):
            return Outcome("basic", "has shown a secret, so all text is hidden", leaks=True)
        if not (expected := plain.result()):
            return Outcome("basic", "has not ended in time", is_final=False)
        if not all(expected.values()) or any(
            seen[-1][0] != "the recap" for seen in expected.values()
        ):
            return Outcome("basic", "does not run on plain Ansible")
        found = seen_in(project)
        for host, counters in controller.counters.items():
            found[host].append(["the recap", counters])
        failure = failure or next(differences(expected, found), "")
        return Outcome("basic", f"fails: {failure}") if failure else Outcome(mode)

    def run(self, mode: str) -> Outcome:
        """If only the accelerators are at fault, the runner does without those."""
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            plain = pool.submit(self.run_plain)
            first = last = self.run_split(mode, plain)
            if mode == "full" and first.reason.startswith("fails"):
                last = self.run_split("unaccelerated", plain)
        shutil.rmtree(self.top, ignore_errors=True)
        reason = last.reason or first.reason
        return dataclasses.replace(last, reason=reason and f"the self-test {reason}")
