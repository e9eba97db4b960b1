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
import shlex
import sys
import time

from ansible.plugins.action import ActionBase

PROJECT = pathlib.Path(__file__).parent.parent
# They run on the host, in the folder of signals: a socket's path must be short.
LISTEN = """
import os, socket, sys, time
server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1])
server.listen(64)
if not os.fork():
    os.setsid()
    os.closerange(0, 3)
    end = time.monotonic() + 60
    while os.path.exists(sys.argv[1]) and time.monotonic() < end:
        time.sleep(0.1)
"""
COUNT = """
import glob, os, socket, sys
for path in sorted(glob.glob(sys.argv[1] + ".*")):
    if os.path.isfile(path) or socket.socket(socket.AF_UNIX).connect_ex(path) == 0:
        print(path)
"""


class ActionModule(ActionBase):
    _requires_connection = False

    def on_host(self, program, argument):
        command = shlex.join([sys.executable, "-ISc", program, argument])
        done = self._low_level_execute_command(command, False, chdir=str(PROJECT / "signals"))
        assert done["rc"] == 0, done
        return done["stdout"].split()

    def run(self, tmp=None, task_vars=None):
        args, host = self._task.args, str(task_vars["inventory_hostname"])
        time.sleep(float(args.get("delay", 0)))
        (PROJECT / "signals").mkdir(exist_ok=True)
        os.chdir(PROJECT / "signals")
        if "show" in args:
            name = f"{args['show']}.{host}"
            self.on_host(LISTEN, name) if args["by"] == "socket" else pathlib.Path(name).touch()
        elif "hide" in args:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(f"{args['hide']}.{host}")
        else:
            seen = self.on_host(COUNT, str(args["count"]))
            line = json.dumps({"host": host, "say": str(args["count"]), "value": seen}) + "\n"
            with open(PROJECT / "notes.jsonl", "ab", buffering=0) as log:
                log.write(line.encode())
        return {"changed": bool(args.get("changed"))}
