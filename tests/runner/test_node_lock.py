"""The lock on a node counts only other attempts of our own user and of root."""

import os
import secrets
import socket

import pytest
from clushible_runner.forkserver import lock

NOBODY = 65534


def listening(address):
    holder = socket.socket(socket.AF_UNIX)
    holder.bind(b"\0" + address)
    holder.listen()
    return holder


def test_only_another_attempt_at_the_same_host_holds_us_up():
    name = f"clushible/{secrets.token_hex(8)}".encode()
    with listening(name + b"/ours/1"), listening(name + b"0/theirs/1"):
        assert lock.connect_to_holders(name, b"ours") == []
        with listening(name + b"/theirs/1"):
            assert len(lock.connect_to_holders(name, b"ours")) == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_an_ordinary_user_cannot_take_it():
    name = f"clushible/{secrets.token_hex(8)}".encode()
    os.seteuid(NOBODY)
    try:
        holder = listening(name + b"/theirs/1")
    finally:
        os.seteuid(0)
    with holder:
        assert lock.connect_to_holders(name, b"ours") == []
