"""Runs a task in one of Ansible's worker processes."""

from __future__ import annotations

import contextlib
import errno
import os
import pickle
import signal
from multiprocessing.reduction import ForkingPickler
from typing import Any, Callable

from .. import processes
from ..seam import api
from .jobs import Executor, Job
from .pipes import Pipe, Pipes


def queue_over(pipes: Pipes) -> Any:
    """Ansible's queue of results, with its messages but our transport."""
    theirs = api.task_queue.FinalQueue.value

    class Transport(theirs.__base__):  # type: ignore[misc,name-defined]
        def __init__(self, **_: Any) -> None:
            pass

        def put(self, message: Any, **_: Any) -> None:
            pipes.send(bytes(ForkingPickler.dumps(message)))

        def get(self) -> Any:
            return pickle.loads(pipes.receive())

        def close(self) -> None:
            pass

    return type("FinalQueue", (theirs, Transport), {})()


def lead_group(original: Any, worker: Any) -> Any:
    """Makes the worker a process group, so that its children can be found after it dies."""
    os.setpgid(0, 0)
    return original(worker)


class Workers:
    def __init__(self, executor: Executor, tqm: Any) -> None:
        self.executor = executor
        self.pipes = Pipes(self.bury)
        self.tqm = tqm
        self.ended: set[Any] = set()
        self.starting: Job | None = None
        self.error: OSError | None = None
        api.TaskQueue.final_q(tqm).close()
        api.TaskQueue.final_q.set(tqm, queue_over(self.pipes))
        api.TaskQueue.has_dead_workers.replace(lambda _: False)
        api.Worker.start.wrap(self.fork)
        if not api.Worker.detach.value:
            api.Worker.run.wrap(lead_group)

    def start(self, job: Job, queue_task: Callable[[], None]) -> None:
        """Ansible creates the worker, and would not report a failed fork."""
        self.free_slots()
        self.starting, self.error = job, OSError(errno.EMFILE, "no descriptor or memory is left")
        # Making a worker empties the loader's list of decrypted files, which threads still need.
        decrypted = api.DataLoader.tempfiles(self.tqm.get_loader())
        queue_task()
        api.DataLoader.tempfiles.set(self.tqm.get_loader(), decrypted)
        if self.error:
            raise self.error

    def free_slots(self) -> None:
        """Ansible keeps a dead worker, and its descriptors, until it needs that very slot."""
        slots = api.TaskQueue.workers(self.tqm)
        for worker in list(self.ended):
            if worker not in slots:
                self.ended.remove(worker)
            elif not worker.is_alive():
                slots[slots.index(worker)] = None
                self.ended.remove(worker)

    def fork(self, original: Any, worker: Any) -> None:
        job = self.starting
        assert job
        try:
            with self.pipes.forking((job, worker)) as pipe:
                original(worker)
                pid = worker.pid
                job.stop = lambda: self.kill(pid, pipe)
        except OSError as error:
            self.error = error
            raise
        self.error = None

    def kill(self, pid: int, pipe: Pipe) -> None:
        processes.send(pid, signal.SIGSTOP)
        processes.kill_descendants(pid)
        processes.send(pid, signal.SIGKILL)
        processes.send(-pid, signal.SIGKILL)
        self.pipes.abandon(pipe)

    def take(self, result: Any) -> None:
        """On the thread that reads the pipes, as is `bury`."""
        pipe = self.pipes.source
        assert pipe
        # A worker of 2.19 sends a second result if it is terminated just after its first, as at
        # the end of a play. Ansible would look for that task in vain, and crash.
        pipe.is_muted = True
        self.executor.finish(pipe.owner[0], result)

    def bury(self, owner: tuple[Job, Any]) -> None:
        job, worker = owner
        self.ended.add(worker)
        if self.executor.running.get(job.host) is not job:
            return
        how = "ended without a result"
        with contextlib.suppress(ValueError):  # Ansible has closed it already
            processes.send(-worker.pid, signal.SIGKILL)
            worker.join(0 if job.eviction else 1)
            if worker.exitcode:
                how = processes.describe_end(worker.exitcode)
        self.executor.fail(job, f"its worker on the runner {how}")
