"""Each task gives exactly one result, however it ends."""

import errno
import os
import random
import threading

import pytest
from clushible_runner.executor.jobs import Eviction, Executor, Job
from clushible_runner.executor.pipes import LENGTH, Pipes

TIMEOUT = Eviction("timed_out", "too slow")


@pytest.fixture
def delivered():
    return []


@pytest.fixture
def executor(delivered):
    return Executor(lambda host, result: delivered.append((host, result)))


def submit(executor, start=lambda job: None, host="a"):
    job = Job(host, lambda reason: f"no result: {reason}")
    job.stop = lambda: executor.fail(job, "stopped")
    executor.submit(job, start)
    return job


def test_only_the_first_end_of_a_job_counts(executor, delivered):
    job = submit(executor, lambda job: executor.finish(job, "ok"))
    executor.fail(job, "its worker exited")
    executor.cancel(job, TIMEOUT)
    assert (delivered, executor.running, executor.evicted) == ([("a", "ok")], {}, {})


def test_a_job_that_cannot_start_is_lost(executor, delivered):
    def start(_):
        raise OSError(errno.EAGAIN, "no more processes")

    submit(executor, start)
    reason = "cannot start a worker on the runner: no more processes"
    assert delivered == [("a", f"no result: {reason}")]
    assert executor.evicted == {"a": ("lost", reason)}


def test_a_host_that_timed_out_runs_nothing_more(executor, delivered):
    job = submit(executor)
    job.since -= 10
    submit(executor, host="b")
    executor.cancel_overdue(7)
    executor.finish(job, "late")
    submit(executor, lambda _: pytest.fail("it was started"))
    assert delivered == [("a", "no result: no result within 7 s")] * 2
    assert (executor.evicted["a"].state, list(executor.running)) == ("timed_out", ["b"])


def test_a_late_word_of_an_earlier_job_does_not_end_the_next(executor, delivered):
    first = submit(executor, lambda job: executor.finish(job, "ok"))
    second = submit(executor)
    executor.fail(first, "its worker exited")
    assert executor.running == {"a": second} and len(delivered) == 1


@pytest.mark.parametrize("seed", range(20))
def test_racing_ends_give_one_result(executor, delivered, seed):
    job = submit(executor)
    ends = [(executor.finish, "ok"), (executor.fail, "killed"), (executor.cancel, TIMEOUT)] * 2
    random.Random(seed).shuffle(ends)
    threads = [threading.Thread(target=end, args=(job, value)) for end, value in ends]
    for action in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            action(thread)
    assert len(delivered) == 1 and not executor.running


def test_a_worker_that_dies_inside_a_message_blocks_no_other():
    ended = []
    pipes = Pipes(lambda owner: (ended.append(owner), pipes.send(b"ended")))
    large = os.urandom(1 << 20)
    pids = []
    for owner in ("cut", "whole"):
        with pipes.forking(owner):
            pids.append(os.fork())
            if pids[-1] == 0:
                if owner == "cut":
                    os.write(pipes.writer, LENGTH.pack(100) + b"short")
                else:
                    pipes.send(large)
                os._exit(0)
    received = [(pipes.receive(), pipes.source and pipes.source.owner) for _ in range(3)]
    assert [os.waitpid(pid, 0)[1] for pid in pids] == [0, 0]
    assert sorted(ended) == ["cut", "whole"]
    assert [entry for entry in received if entry[1]] == [(large, "whole")]
