"""Lets hosts watch each other behind Ansible's back, through a file or a socket for each.

    show, hide   the name of a signal that this host starts or stops giving
    count        the name of one; notes.jsonl gets the hosts that give it
    by           `file` or `socket`
    delay        seconds before it acts
    changed      returned as it is
"""

import contextlib
import json
import os
import pathlib
import socket
import subprocess
import sys
import time

from ansible.plugins.action import ActionBase

PROJECT = pathlib.Path(__file__).parent.parent
LISTENER = """
import os, sys, time
end = time.monotonic() + 60
while os.path.exists(sys.argv[1]) and time.monotonic() < end:
    time.sleep(0.1)
"""


def listen(name):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(name)
        server.listen(64)
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        words = [sys.executable, "-ISc", LISTENER, name]
        subprocess.Popen(words, pass_fds=[server.fileno()], start_new_session=True, **quiet)


def answers(path):
    with socket.socket(socket.AF_UNIX) as client:
        return path.is_file() or client.connect_ex(str(path)) == 0


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp=None, task_vars=None):
        args, host = self._task.args, str(task_vars["inventory_hostname"])
        time.sleep(float(args.get("delay", 0)))
        (PROJECT / "signals").mkdir(exist_ok=True)
        os.chdir(PROJECT / "signals")  # a socket's path must be short
        if "show" in args:
            name = f"{args['show']}.{host}"
            listen(name) if args["by"] == "socket" else pathlib.Path(name).touch()
        elif "hide" in args:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(f"{args['hide']}.{host}")
        else:
            seen = sorted(str(p) for p in pathlib.Path().glob(f"{args['count']}.*") if answers(p))
            line = json.dumps({"host": host, "say": str(args["count"]), "value": seen}) + "\n"
            with open(PROJECT / "notes.jsonl", "ab", buffering=0) as log:
                log.write(line.encode())
        return {"changed": bool(args.get("changed"))}
