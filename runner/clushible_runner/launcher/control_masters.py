"""Stops the ssh control masters that this run started under the site's own `control_path`.

Another Ansible may be using one, so it gets `ssh -O stop` and exits when its last session ends.
"""

from __future__ import annotations

import contextlib
import re
import subprocess

from .. import processes

MAX_PARALLEL = 32


def stop(pids: list[int]) -> None:
    titles = (re.match(rb"ssh: (.+) \[mux\]", processes.command_line(pid)) for pid in pids)
    sockets = [title[1].replace(b"%", b"%%") for title in titles if title]
    null = subprocess.DEVNULL
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        for first in range(0, len(sockets), MAX_PARALLEL):
            commands = [
                [b"ssh", b"-F", b"/dev/null", b"-O", b"stop", b"-S", path, b"master"]
                for path in sockets[first : first + MAX_PARALLEL]
            ]
            clients = [
                subprocess.Popen(words, stdin=null, stdout=null, stderr=null) for words in commands
            ]
            for process in clients:
                process.wait(2)
