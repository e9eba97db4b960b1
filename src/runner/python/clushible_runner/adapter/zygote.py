"""The runner's one ansible-playbook: it starts up, parses once, and forks for each batch."""

from __future__ import annotations

import atexit
import gc
import json
import os
import pickle
import signal
import sys
import traceback
from typing import Any, Callable, NoReturn

from ansible import constants
from ansible.cli import CLI
from ansible.errors import AnsibleError
from ansible.executor.playbook_executor import PlaybookExecutor
from ansible.playbook import Playbook
from ansible.utils.display import Display
from ansible.vars.manager import VariableManager

from .. import processes, scratch
from ..link import Link
from . import compat, examination, inventory, shipped_paths, temporary
from .accelerators import tuning
from .batch.attempt import Batch
from .project import Project, site_forks
from .prompts import Prompts
from .survey.playbook import survey


def describe_status(status: int) -> str:
    code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    return processes.describe_end(code)


def in_child(work: Callable[[], Any]) -> Any:
    """The result of `work`, whose changes to the parsed playbook are thrown away."""
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            try:
                outcome = (work(), "")
            except AnsibleError as error:
                outcome = (None, str(error))
            except Exception:
                outcome = (None, f"cannot examine the project: {traceback.format_exc(limit=-3)}")
            with open(writer, "wb") as pipe:
                pickle.dump(outcome, pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        told = pipe.read()
    status = os.waitpid(pid, 0)[1]
    if status or not told:
        raise AnsibleError(f"the process that examines the project {describe_status(status)}")
    value, problem = pickle.loads(told)
    if problem:
        raise AnsibleError(problem)
    return value


def fork_for(link: Link) -> int | None:
    """None if the runner has no room for another process, which costs only this attempt."""
    try:
        return os.fork()
    except OSError as error:
        link.send("fault", f"cannot start a process on the runner: {error.strerror}")
        return None


def mind(project: Project, link: Link, order: dict[str, Any]) -> NoReturn:
    """Runs a batch in a child, and outlives it to say how it ended and to end its workers."""
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        processes.adopt_orphans()
        batch = fork_for(link)
        if batch == 0:
            os._exit(Batch(project, link, order).run())
        pid = status = 0
        while batch and pid != batch:
            pid, status = os.wait()
        if status:
            processes.kill_descendants(os.getpid())
            link.lines.append("")  # ends a record that was cut short
            link.send("fault", f"ansible-playbook {describe_status(status)}")
    except BaseException:
        os._exit(1)
    os._exit(0)


def serve(project: Project, link: Link, warnings: list[str]) -> NoReturn:
    link.send("parsed", warnings)
    for kind, value in link.messages():
        if kind == "describe":
            link.send("inventory", inventory.describe(project.inventory, value))
        elif kind == "survey":
            project.targets = value
            inventory.limit_to(project.inventory, project.targets)
            project.findings = in_child(lambda: survey(project))
            project.accelerate = project.accelerate and project.findings.is_complete
            link.send("survey", {**project.findings.report(), "forks": site_forks()})
            tuning.warm(project)
            # Raw output can hold secrets, and nobody reads it.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            atexit._clear()
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            gc.freeze()
        elif kind == "examine":
            pings = in_child(lambda: examination.ping(project, value))
            found = in_child(lambda: examination.read_project(project))
            link.send("examined", {**found, "pings": pings})
        elif kind == "batch":
            # Opened first, so that the controller hears it close however early the child dies.
            own = Link(project.directory, str(value["attempt"]))
            if fork_for(own) == 0:
                link.abandon()
                mind(project, own, value)
            own.abandon()
    # The launcher was killed, so its last duties are ours.
    processes.kill_descendants(os.getpid())
    scratch.remove(project.directory)
    os._exit(1)


def leave_environment(library: str) -> None:
    sys.path[:] = [entry for entry in sys.path if entry != library]
    rest = [entry for entry in os.environ["PYTHONPATH"].split(os.pathsep) if entry != library]
    os.environ["PYTHONPATH"] = os.pathsep.join(rest)
    if not rest:
        del os.environ["PYTHONPATH"]


def install(library: str) -> None:
    directory = os.path.dirname(library)
    leave_environment(library)
    if not compat.can_run():
        sys.exit(f"ansible-core {compat.VERSION} is not one that clushible can drive")
    with open(os.path.join(directory, "settings")) as file:
        settings = json.load(file)
    processes.adopt_orphans()
    temporary.use_private_directory(directory)
    link = Link(directory, "z")
    link.send("ansible", compat.VERSION)
    prompts = Prompts(directory, settings["vault_is_remote"])
    prompts.install()
    inventory.read_once(directory, link)
    inventory.refuse_missing_sources()
    shipped_paths.install(settings["shipment"])
    construct, execute = PlaybookExecutor.__init__, PlaybookExecutor.run
    # Under --flush-cache, each batch clears the facts of the hosts that it is granted.
    clear_facts = VariableManager.clear_facts
    setattr(VariableManager, "clear_facts", lambda *_: None)

    def take_over(_: Any, **arguments: Any) -> NoReturn:
        setattr(PlaybookExecutor, "__init__", construct)
        setattr(PlaybookExecutor, "run", execute)
        setattr(VariableManager, "clear_facts", clear_facts)
        project = Project(directory, settings, prompts, arguments)
        tuning.configure(project)
        project.parse()
        parsed = project.playbook
        Playbook.load = staticmethod(lambda *args, **kwargs: parsed)
        warnings = [" ".join(text.split()) for text in getattr(Display(), "_warns", ())]
        serve(project, link, warnings + list(getattr(constants.config, "WARNINGS", ())))

    CLI.get_host_list = staticmethod(lambda *args, **kwargs: [])
    setattr(PlaybookExecutor, "__init__", take_over)
