"""The reference run: one plain `ansible-playbook --limit TARGETS`."""

import dataclasses
import functools
import hashlib
import json
import os
import pathlib
import re
import subprocess

from harness.project import WAIT_FOR_WORKERS

from .case import HERE
from .outcome import Outcome


@functools.cache
def release_of(ansible):
    env = {**os.environ, "LC_ALL": "C.UTF-8"}
    about = subprocess.check_output([ansible, "--version"], stdin=subprocess.DEVNULL, env=env)
    return tuple(map(int, re.search(rb"core (\d+)\.(\d+)", about).groups()))


def run_reference(case, ansible, env, directory):
    project = case.lay_out(directory)
    # Included files run in the order in which their results came, which only one fork fixes.
    forks = "1" if "include" in case.playbook and "throttle" not in case.playbook else "6"
    process = subprocess.run(
        [ansible, "--limit", case.targets, "--forks", forks, *case.words("args"), "site.yml"],
        cwd=project,
        env={**env, **WAIT_FOR_WORKERS, "ANSIBLE_CALLBACKS_ENABLED": "reference"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    recap = project / "recap.json"
    assert recap.exists(), f"the reference gave no recap:\n{process.stdout}{process.stderr}"
    summary = json.loads(recap.read_text())
    return Outcome.collect(project, process.returncode, summary, process.stdout + process.stderr)


def reference(case, ansible, env, directory, cache):
    """Runs the reference, unless the folder `cache` has it for the same files and Ansible."""
    program = pathlib.Path(ansible).resolve()
    digest = hashlib.sha256(f"{program} {program.stat().st_mtime} {case.playbook}".encode())
    for path in sorted(HERE.glob("project/**/*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    entry = cache / f"{case.name}-{digest.hexdigest()[:16]}.json"
    if not entry.exists():
        outcome = run_reference(case, ansible, env, directory)
        draft = entry.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(dataclasses.asdict(outcome)))
        draft.rename(entry)
    return Outcome(**json.loads(entry.read_text()))
