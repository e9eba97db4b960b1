"""The runner's one ansible-playbook: it starts up, parses once, and forks for each batch."""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import os
import pickle
import signal
import sys
import traceback
from typing import Any, Callable, NoReturn

from ansible import constants
from ansible.errors import AnsibleError

from . import processes, scratch
from .accelerators import tuning
from .events.notices import NOTICES, start_listening
from .project import inventory, shipped_paths, temporary
from .project.project import Project, site_forks
from .project.prompts import Prompts
from .seam import api, replay, taps
from .seam.table import parameters_of
from .survey.hazards import Findings
from .wire import messages, variables
from .wire.link import Link
from .wire.looks import WRITES, Looks
from .wire.settings import HASH_SEED, Settings


def in_child(work: Callable[[], Any], meanwhile: Callable[[], Any] = lambda: None) -> Any:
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
    meanwhile()
    with open(reader, "rb") as pipe:
        pickled = pipe.read()
    status = os.waitpid(pid, 0)[1]
    if status or not pickled:
        raise AnsibleError(
            f"the process that examines the project {processes.describe_status(status)}"
        )
    value, problem = pickle.loads(pickled)
    if problem:
        raise AnsibleError(problem)
    return value


def fork_for(link: Link) -> int | None:
    """None if the runner has no room for another process, which costs only this attempt."""
    try:
        return os.fork()
    except OSError as error:
        link.send(messages.Fault(f"cannot start a process on the runner: {error.strerror}"))
        return None


def run_batch(project: Project, findings: Findings, link: Link, order: messages.Start) -> NoReturn:
    from .batch.attempt import Batch

    try:
        batch = Batch(project, findings, link, order)
    except Exception:
        link.send(messages.Fault(f"cannot set up the batch: {traceback.format_exc(limit=-1)}"))
        os._exit(1)
    status = batch.run()
    if status or not batch.reporter.has_site_callback:
        os._exit(status)
    sys.exit()  # runs atexit handlers and joins threads, which a site's callback may need


def supervise_batch(
    project: Project, findings: Findings, link: Link, order: messages.Start
) -> NoReturn:
    """Runs a batch in a child, and outlives it to say how it ended and to end its workers."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    processes.adopt_orphans()
    batch = fork_for(link)
    if batch == 0:
        run_batch(project, findings, link, order)
    try:
        pid = status = 0
        while batch and pid != batch:
            pid, status = os.wait()
        if status:
            processes.kill_descendants(os.getpid())
            link.lines.append("")  # ends a record that was cut short
            link.send(messages.Fault(f"ansible-playbook {processes.describe_status(status)}"))
    finally:
        os._exit(0)


def survey_and_warm(project: Project, link: Link, targets: list[str]) -> Findings:
    # Our code is compiled in each run, and an idle pass needs neither the survey nor a batch.
    from .survey.playbook import survey

    project.targets = targets
    project.limit_to(targets)
    findings: Findings = in_child(
        lambda: survey(project), lambda: importlib.import_module(".batch.attempt", __package__)
    )
    from .localhost.comparisons import view_of

    project.accelerate = project.accelerate and findings.is_complete
    project.compared = findings.compared
    if tags := findings.unmatched_tags:
        link.send(messages.Parsed([f"no task has the tag '{tag}'" for tag in tags]))
    link.send(
        messages.Survey(
            findings.report(),
            round(findings.tasks),
            site_forks(),
            findings.may_delegate,
            ties=[tie.report(targets) for tie in findings.reading.ties],
            reads_inventory=findings.reads_inventory,
            handlers=sorted(findings.handlers),
            uses_sets=findings.uses_sets,
            loaded=findings.loaded,
            view=view_of(project),
            has_callbacks=project.order.inquiry["as_ansible"] or replay.has_site_callbacks(),
            roles=[
                (folder, messages.to_ranges(n for n, name in enumerate(targets) if name in hosts))
                for folder, hosts in findings.roles.items()
            ],
        )
    )
    tuning.warm(project, findings.actions)
    # Raw output can hold secrets, and nobody reads it.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    atexit.unregister(api.paths.cleanup_tmp_file.value)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    gc.freeze()
    return findings


def run_doctor(project: Project, sample: list[str]) -> messages.Message:
    from . import doctor

    checks: messages.DoctorChecks = in_child(lambda: doctor.read_project(project))
    checks.pings = in_child(lambda: doctor.ping(project, sample))
    return checks


def probe_hosts(project: Project, link: Link, order: messages.ProbeHosts) -> None:
    """In a child that answers by itself, so that no batch waits for a dead host."""
    from .host_probe import logins

    with contextlib.suppress(ChildProcessError):  # of earlier probes
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    answer = messages.HostsProbed(order.id, {})
    try:
        if os.fork():
            return
    except OSError:
        return link.send(answer)
    try:
        link.abandon()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        answer.answers = logins.probe(project, order)
    finally:
        with contextlib.suppress(OSError):
            Link(project.directory, "!").send(answer)
        processes.kill_descendants(os.getpid())
        os._exit(0)


def serve(project: Project, link: Link, printed: list[Any]) -> NoReturn:
    findings = Findings()
    for message in link.messages():
        if isinstance(message, messages.Describe):
            described = inventory.describe(project.inventory, message.limit)
            if project.order.no_limit:
                from .survey.participants import participants

                described.limit = in_child(lambda: participants(project))
            link.send(described)
        elif isinstance(message, messages.Targets) and project.order.inquiry["listing"]:
            from .plain import listing

            documents = taps.as_documents(variables.fetch(project.directory))
            with variables.offered(project.directory, documents):
                listing.answer(project.settings, link, message.names)
        elif isinstance(message, messages.Targets):
            findings = survey_and_warm(project, link, message.names)
            if findings.writes_locally:
                for pattern in ("", *findings.written):
                    project.looks.tell(WRITES, pattern)
        elif isinstance(message, messages.Doctor):
            link.send(run_doctor(project, message.sample))
        elif isinstance(message, messages.ProbeHosts):
            probe_hosts(project, link, message)
        elif isinstance(message, messages.Callbacks):
            from .stream import supervisor

            supervisor.start(project, link, message, printed)
        elif isinstance(message, messages.Serve):
            from .localhost import service

            service.start(project, link)
        elif isinstance(message, messages.Start):
            # Opened first, so that the controller hears it close however early the child dies.
            own = Link(project.directory, str(message.attempt))
            if fork_for(own) == 0:
                link.abandon()
                supervise_batch(project, findings, own, message)
            own.abandon()
    # The launcher was killed, so end the batches and remove its directory in its place.
    processes.kill_descendants(os.getpid())
    scratch.remove(project.directory)
    os._exit(1)


def warnings_so_far() -> list[str]:
    return [*NOTICES.take(), *getattr(constants.config, "WARNINGS", ())]


def install(directory: str, mode: str, reason: str) -> None:
    settings = Settings.load(directory)
    settings.order.accelerate &= mode == "full"
    if os.environ.get("PYTHONHASHSEED") == HASH_SEED:
        del os.environ["PYTHONHASHSEED"]  # it is not for local tasks
    sys.argv[:] = variables.restored(sys.argv, directory)
    processes.adopt_orphans()
    temporary.use_private_directory(directory)
    start_listening(directory)
    printed: list[Any] = []  # before the playbook's start, for the site's callbacks
    stop_hearing = replay.hear_display(lambda *message: printed.append(message))
    link = Link(directory, "z")
    link.send(messages.Version(api.VERSION, mode, reason, str(hash("any text"))))
    looks = Looks(directory)
    looks.install()
    prompts = Prompts(directory, settings.vault_is_remote)
    prompts.install()
    if settings.order.accelerate:
        tuning.prepare(directory)
    inventory.hash_groups_by_name()
    inventory.read_once(directory, link)
    inventory.refuse_missing_sources()
    shipped_paths.install(settings.order.shipment)
    construct, clear_facts = api.PlaybookExecutor.init.value, api.Variables.clear_facts.value

    def take_over(_: Any, *ordered: Any, **arguments: Any) -> NoReturn:
        arguments.update(zip(parameters_of(construct), ordered))
        api.PlaybookExecutor.init.replace(construct)
        api.Variables.clear_facts.replace(clear_facts)
        project = Project(settings, prompts, looks, arguments)
        tuning.configure(project)
        project.parse()
        taps.open_vaults(project.loader, settings.order.inquiry["vaults"])
        link.send(messages.Parsed(warnings_so_far()))
        stop_hearing()
        serve(project, link, printed)

    # Under --flush-cache, each batch clears the facts of the hosts that it is granted.
    api.Variables.clear_facts.replace(lambda *_: None)
    # The controller judges the limit. Ansible's own look remains for its warning of no hosts.
    list_hosts = api.CLI.get_host_list.value
    api.CLI.get_host_list.replace(
        staticmethod(lambda found, *_: [] if found.hosts else list_hosts(found, None))
    )
    api.PlaybookExecutor.init.replace(take_over)
