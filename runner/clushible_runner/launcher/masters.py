"""Ends ssh's control masters whose sockets lie where the site has put them.

Somebody else's Ansible may be using one, so it is not killed but asked to leave once it is idle.
"""

from __future__ import annotations

import contextlib
import re
import socket
import struct

from .. import processes

# What `ssh -O stop` says: a greeting in version 4, then "stop listening", each after its length.
STOP = struct.pack(">6I", 8, 1, 4, 8, 0x10000009, 0)
GREETING_BYTES = 12


def dismiss(pids: list[int]) -> None:
    for pid in pids:
        title = re.match(rb"ssh: (.+) \[mux\]", processes.command_line(pid))
        if title:
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as master:
                master.settimeout(1)
                master.connect(title[1])
                master.sendall(STOP)
                with master.makefile("rb") as answer:
                    answer.read(GREETING_BYTES + 1)
