"""The basic mode has only events to go by, and never takes silence for success."""

from clushible_runner.basic.callback_messages import RoundBegan
from clushible_runner.basic.outcome import Outcome


def endings(*rounds, to_retry=(), reached_recap=True):
    """A round is whether its play is the last, and each host's outcome."""
    outcome = Outcome()
    for is_last, results in rounds:
        outcome.begin_round(RoundBegan([], is_last))
        for host, result in results.items():
            outcome.start(host)
            if result:
                outcome.finish(host, result)
    outcome.reached_recap = reached_recap
    return [done.ending for done in outcome.endings(range(3), to_retry)]


def test_a_host_that_no_play_selects_is_unmatched():
    found = endings((True, {0: "ok", 1: "failed"}), to_retry={1})
    assert (found[0], found[2]) == ("finished", "unmatched")


def test_a_host_that_failed_with_another_is_stopped():
    assert endings((True, {0: "failed", 1: "ok"}), to_retry={0, 1})[1:] == ["stopped"] * 2


def test_a_round_that_fails_as_a_whole_stops_all_but_those_that_are_through():
    assert endings((True, {0: "ok"}), (True, {1: "failed"}), to_retry={1})[::2] == [
        "finished",
        "stopped",
    ]
    assert endings((False, {0: "ok"}), (False, {1: "failed"}), to_retry={1})[0] == "stopped"


def test_without_a_recap_no_host_has_finished():
    found = endings((True, {0: "ok", 1: None, 2: "timed_out"}), reached_recap=False)
    assert found == ["stopped", "lost", "timed_out"]
