"""The ways to run a playbook on the lab. Each returns the recap: counters by host."""

import concurrent.futures
import contextlib
import dataclasses
import functools
import json
import os
import pathlib
import queue
import re
import shlex
import shutil
import subprocess
import tempfile

from .lab import WORKLOADS, BenchError

COUNTERS = ("ok", "changed", "unreachable", "failed", "skipped", "rescued", "ignored")
RECAP_LINE = re.compile(r"^(\S+)\s+: " + r"\s+".join(rf"{name}=(\d+)" for name in COUNTERS), re.M)
PIPELINING = {"ANSIBLE_PIPELINING": "true"}
# Mitogen starts Python on each node within the connection's timeout, and all share a few cores.
MITOGEN_TIMEOUT = "120"
MITOGEN = {"ANSIBLE_STRATEGY": "mitogen_linear", "ANSIBLE_TIMEOUT": MITOGEN_TIMEOUT}


@dataclasses.dataclass
class Programs:
    clushible: pathlib.Path
    ansible: str
    flags: list
    history: bool
    earlier: pathlib.Path  # another build of clushible
    mitogen: dict  # the environment that selects another Mitogen than the system's

    @functools.cached_property
    def has_mitogen(self):
        with tempfile.TemporaryDirectory() as folder:  # away from the workloads' callback
            playbook = shutil.copy(WORKLOADS / "waits.yml", folder)
            trial = subprocess.run(
                [self.ansible, "-i", "localhost,", "-t", "none", playbook],
                env={**os.environ, "LC_ALL": "C.UTF-8", **MITOGEN, **self.mitogen},
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
        return trial.returncode == 0


@dataclasses.dataclass
class Job:
    project: pathlib.Path
    playbook: str
    nodes: list
    runners: list
    best_forks: int
    programs: Programs
    controller_mb: float = 0  # set by clushible's run

    def ansible_over_ssh(self, runner, hosts, forks, env):
        env = {**env, **self.programs.mitogen} if "mitogen_linear" in env.values() else env
        env = {**env, "ANSIBLE_CALLBACK_PLUGINS": "timing"}  # clushible would replay to it
        words = ["env", *(f"{name}={value}" for name, value in env.items()), self.programs.ansible]
        words += ["-i", "inventory.ini", "-f", str(forks), "-l", ",".join(hosts), self.playbook]
        command = f"cd {shlex.quote(str(self.project))} && {shlex.join(words)}"
        done = subprocess.run(["ssh", "-n", runner, command], capture_output=True, text=True)
        if done.returncode != 0:
            raise BenchError(f"{command} failed:\n{done.stdout[-3000:]}{done.stderr}")
        rows = RECAP_LINE.findall(done.stdout.rpartition("PLAY RECAP")[2])
        return {host: tuple(map(int, numbers)) for host, *numbers in rows}


@dataclasses.dataclass
class Original:
    """Each runner takes a batch of 4 × cores hosts from a queue, and runs one at a time."""

    about: str
    env: dict = dataclasses.field(default_factory=dict)

    def run(self, job):
        size = 4 * len(os.sched_getaffinity(0))
        batches = queue.SimpleQueue()
        for start in range(0, len(job.nodes), size):
            batches.put(job.nodes[start : start + size])
        recap = {}

        def serve(runner):
            with contextlib.suppress(queue.Empty):
                while True:
                    recap.update(job.ansible_over_ssh(runner, batches.get_nowait(), size, self.env))

        with concurrent.futures.ThreadPoolExecutor(len(job.runners)) as pool:
            list(pool.map(serve, job.runners))
        return recap


@dataclasses.dataclass
class Single:
    """One ansible-playbook on the first runner."""

    about: str
    env: dict = dataclasses.field(default_factory=dict)
    forks: int = 0

    def run(self, job):
        forks = self.forks or job.best_forks
        return job.ansible_over_ssh(job.runners[0], job.nodes, forks, self.env)


def wait_for_peak_mb(process):
    """The kernel's own figure after exit would include the ssh children and our fork."""
    peak = 0
    while True:
        status = pathlib.Path(f"/proc/{process.pid}/status").read_text()
        if found := re.search(r"VmHWM:\s*(\d+)", status):
            peak = int(found[1]) / 1024
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
            return peak


@dataclasses.dataclass
class Clushible:
    about: str
    flags: tuple = ()
    without: str = ""  # an accelerator
    is_earlier: bool = False

    def run(self, job):
        state, report, log, config = (
            job.project.parent / name for name in ("state", "report.json", "output", "empty.toml")
        )
        config.touch()
        if not job.programs.history:
            shutil.rmtree(state, ignore_errors=True)
        binary = job.programs.earlier if self.is_earlier else job.programs.clushible
        argv = [binary, "-c", config, "--state-dir", state, "--report", report]
        argv += ["-w", ",".join(job.nodes), "--runners", ",".join(job.runners)]
        argv += ["-i", "inventory.ini", "--playbook", job.playbook]
        argv += ["--playbook-cmd", job.programs.ansible, *self.flags, *job.programs.flags]
        env = {**os.environ, "CLUSHIBLE_SYSLOG_SOCKET": str(state / "no-syslog")}
        if self.without:
            env["ANSIBLE_CLUSHIBLE_TEST_WITHOUT"] = self.without
        with open(log, "w") as output:
            process = subprocess.Popen(
                argv,
                cwd=job.project,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        job.controller_mb = wait_for_peak_mb(process)
        if process.returncode != 0:
            raise BenchError(f"clushible ended with {process.returncode}:\n{log.read_text()}")
        hosts = json.loads(report.read_text())["hosts"]
        return {host: tuple(row[name] for name in COUNTERS) for host, row in hosts.items()}


CONTENDERS = {
    "original": Original("the policy of NCAR's Python clushible"),
    "original-pipelining": Original("the same with pipelining", PIPELINING),
    "original-mitogen": Original("the same with Mitogen", MITOGEN),
    "single": Single("one ansible-playbook as it comes, with 5 forks", forks=5),
    "single-forks": Single("the same with forks to suit the workload"),
    "single-mitogen": Single("the same with Mitogen", MITOGEN),
    "single-tuned": Single("those forks, with pipelining", PIPELINING),
    "single-free": Single("tuned, and strategy free", {**PIPELINING, "ANSIBLE_STRATEGY": "free"}),
    "clushible": Clushible("default settings"),
    "clushible-sudo": Clushible("--become", ("--become",)),
    "clushible-free": Clushible("--split free", ("--split", "free")),
    "clushible-lockstep": Clushible("--split lockstep", ("--split", "lockstep")),
    "clushible-earlier": Clushible("the build that --earlier names", is_earlier=True),
    "clushible-plain": Clushible("--no-accelerate", ("--no-accelerate",)),
    "clushible-mitogen": Clushible("--mitogen", ("--mitogen", "--timeout", MITOGEN_TIMEOUT)),
}
ACCELERATORS = (
    "conditions constants facts hostvars keywords like-hosts options payloads searches staging "
    "templates"
)
WITHOUT = {f"without-{name}": Clushible("", without=name) for name in ACCELERATORS.split()}
