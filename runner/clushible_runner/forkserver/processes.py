"""What /proc says of the processes that tasks have started."""

import os
import re
import resource
import signal
import time

if False:
    from typing import Dict, List

HIERARCHIES = ("/sys/fs/cgroup", "/sys/fs/cgroup/unified", "/sys/fs/cgroup/systemd")
ASK_LOGIND = (
    "busctl --timeout=5 get-property org.freedesktop.login1 /org/freedesktop/login1 "
    "org.freedesktop.login1.Manager KillUserProcesses 2>/dev/null </dev/null"
)
SETTLING_PAUSE_SECONDS = 0.01
MOST_SETTLING_PAUSES = 200


def read(path, size=-1):
    # type: (str, int) -> bytes
    try:
        with open(path, "rb", 0) as file:
            return file.read(size)
    except (IOError, OSError):
        return b""


def status_of(pid):
    # type: (int) -> Dict[bytes, bytes]
    return dict(re.findall(b"(?m)^(State|PPid|SigIgn):\\s+(\\w+)", read("/proc/%d/status" % pid)))


def in_group(leader):
    # type: (int) -> List[Dict[bytes, bytes]]
    """The status of each living process in that process group, other than this one."""
    found = []
    for pid in [int(name) for name in os.listdir("/proc") if name.isdigit()]:
        try:
            if pid != os.getpid() and os.getpgid(pid) == leader:
                found.append(status_of(pid))
        except OSError:
            pass
    return [status for status in found if status.get(b"State", b"Z") != b"Z"]


def let_background_settle():
    # type: () -> None
    """Before a terminal closes: `nohup x &` and `setsid x &` need a moment to become immune.

    Under plain Ansible they get it while Python shuts down.
    """
    if not resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt:
        return  # the module has run no command
    was_quiet, hang_up = False, 1 << (signal.SIGHUP - 1)
    for _ in range(MOST_SETTLING_PAUSES):
        exposed = [it for it in in_group(os.getpid()) if not int(it[b"SigIgn"], 16) & hang_up]
        is_quiet = all(it[b"State"] not in b"RD" for it in exposed)
        if not exposed or (is_quiet and was_quiet):
            return
        was_quiet = is_quiet
        time.sleep(SETTLING_PAUSE_SECONDS)


def logout_would_kill():
    # type: () -> bool
    """Whether tasks have left processes in this login's session, and logind ends those with it."""
    scope = re.search(b"(?m):(/[^:\\n]*/session-\\w+\\.scope)$", read("/proc/self/cgroup"))
    if not scope:
        return False
    path = str(scope.group(1).decode("ascii", "replace")) + "/cgroup.procs"
    pids = set(b"".join(read(top + path) for top in HIERARCHIES).split())
    parents = [status_of(int(pid)).get(b"PPid") for pid in pids]
    if sum(1 for parent in parents if parent and parent not in pids) < 2:  # sshd is the first
        return False
    with os.popen(ASK_LOGIND) as answer:
        return "true" in answer.read()
