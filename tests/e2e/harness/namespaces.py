"""Mount namespaces. Containers and hardened machines deny them to ordinary users."""

import functools
import os
import shlex
import subprocess
from pathlib import Path

UNSHARE_MOUNTS = "unshare --mount" if os.geteuid() == 0 else "unshare --map-root-user --mount"
HIDE_ANSIBLE = "mount -t tmpfs tmpfs /usr/lib/python3/dist-packages/ansible"


@functools.cache
def can_unshare():
    return subprocess.run([*UNSHARE_MOUNTS.split(), "true"], capture_output=True).returncode == 0


def with_own_tmp(directory, shared):
    """Words before a command that give it `directory` as /tmp, and its own name. Only for root."""
    if os.geteuid() != 0 or not can_unshare():
        return []
    steps = [["hostname", directory.parent.name]]
    for top in (Path("/var/tmp"), Path("/tmp")):
        own = directory / top.parent.name / "top"
        own.mkdir(parents=True)
        own.chmod(0o1777)
        inside = (path for path in map(Path.resolve, map(Path, shared)) if top in path.parents)
        for name in {path.relative_to(top).parts[0] for path in inside}:
            if (top / name).is_dir():
                (own / name).mkdir()
                steps.append(["mount", "--bind", top / name, own / name])
        steps.append(["mount", "--rbind", own, top])
    script = " && ".join(shlex.join(map(str, step)) for step in steps)
    return ["unshare", "--mount", "--uts", "sh", "-c", f'{script} && exec "$@"', "sh"]


def without_ansible():
    """Words before a command that hide the system's Ansible from it, as a real node has none."""
    if os.geteuid() != 0 or not can_unshare():
        return []
    return ["unshare", "--mount", "sh", "-c", f'{HIDE_ANSIBLE} && exec "$@"', "sh"]
