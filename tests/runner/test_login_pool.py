"""How many logins of the probe run at once."""

import threading

from clushible_runner.host_probe.pool import MIN_BUSY, Login, has_room, run_all


def test_old_logins_make_room_unless_all_logins_are_that_slow():
    ages = [2.0] * MIN_BUSY
    assert has_room(ages, recent=[0.1])
    assert has_room(ages, recent=[])
    assert not has_room(ages, recent=[0.1, 1.5])
    assert not has_room([0.5] * MIN_BUSY, recent=[])


def test_dead_hosts_wait_side_by_side_and_a_hung_login_is_given_up():
    everyone, never = threading.Barrier(3 * MIN_BUSY), threading.Event()

    def dead():
        everyone.wait(60)
        return False, "dead"

    logins = [Login("up", lambda: (True, "boot"), 60), Login("untried", lambda: None, 60)]
    logins += [Login("hung", never.wait, 0.1)]
    logins += [Login(f"n{number}", dead, 60) for number in range(everyone.parties)]
    answers = run_all(iter(logins))
    assert answers.pop("up") == (True, "boot")
    assert answers.pop("hung") == (False, "the login timed out after 0.1s")
    assert list(answers.values()) == [(False, "dead")] * everyone.parties
