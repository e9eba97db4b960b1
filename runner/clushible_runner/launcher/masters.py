"""Ends ssh's control masters whose sockets lie where the site has put them.

Somebody else's Ansible may be using one, so it is not killed but asked to leave once it is idle.
"""

from __future__ import annotations

import contextlib
import re
import subprocess

from .. import processes

AT_ONCE = 32


def dismiss(pids: list[int]) -> None:
    titles = (re.match(rb"ssh: (.+) \[mux\]", processes.command_line(pid)) for pid in pids)
    sockets = [title[1].replace(b"%", b"%%") for title in titles if title]
    nowhere = subprocess.DEVNULL
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        for first in range(0, len(sockets), AT_ONCE):
            commands = [
                [b"ssh", b"-F", b"/dev/null", b"-O", b"stop", b"-S", path, b"master"]
                for path in sockets[first : first + AT_ONCE]
            ]
            asking = [
                subprocess.Popen(words, stdin=nowhere, stdout=nowhere, stderr=nowhere)
                for words in commands
            ]
            for process in asking:
                process.wait(2)
