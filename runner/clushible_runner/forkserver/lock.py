"""Keeps two attempts at one host from working on this node at once.

The holder listens on an abstract socket, which leaves no file and ends with its process. Any user
can make such a name, so each holder has its own, and only those of root and of our own user count.
"""

import binascii
import os
import re
import socket
import struct

from .processes import read

if False:
    from typing import Any, List

    from .channel import Channel

CREDENTIALS = struct.Struct("iII")
SO_PEERCRED = getattr(socket, "SO_PEERCRED", 17)  # Python 2 lacks the name


def connect_to_holders(name, attempt):
    # type: (bytes, bytes) -> List[Any]
    """A connection to each that is of another attempt. It ends when that has noticed, or ended."""
    connections = []
    pattern = b"(?m) @(" + name + b"/(?!" + attempt + b"/)[\\w/]+)$"
    for address in set(re.findall(pattern, read("/proc/net/unix"))):
        connection = socket.socket(socket.AF_UNIX)
        connection.setblocking(False)
        if connection.connect_ex(b"\0" + address) == 0:
            peer = connection.getsockopt(socket.SOL_SOCKET, SO_PEERCRED, CREDENTIALS.size)
            if CREDENTIALS.unpack(peer)[1] in (0, os.geteuid()):
                connections.append(connection)
                continue
        connection.close()
    return connections


def pause(channel, others, seconds):
    # type: (Channel, List[int], Any) -> bool
    """Whether one of `others` can be read. The runner's pings are dropped."""
    ready = channel.wait(others, seconds)
    if channel.reader in ready:
        channel.receive()
        ready.remove(channel.reader)
    return bool(ready)


def take(name, attempt, channel):
    # type: (bytes, bytes, Channel) -> None
    """Waits for as long as the runner does, which hears of it."""
    while True:
        own = socket.socket(socket.AF_UNIX)
        own.bind(b"/".join([b"\0" + name, attempt, binascii.hexlify(os.urandom(8))]))
        own.listen(socket.SOMAXCONN)
        holders = connect_to_holders(name, attempt)
        if not holders:
            channel.lock = own
            return
        own.close()
        channel.send("waiting")
        while not pause(channel, [holder.fileno() for holder in holders], None):
            channel.send("waiting")
        for holder in holders:
            holder.close()
        pause(channel, [], 0.1 + ord(os.urandom(1)) / 500.0)  # two that came at once must part
