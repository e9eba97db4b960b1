"""Containers and hardened machines deny ordinary users a namespace of their own."""

import functools
import os
import subprocess

UNSHARE_MOUNTS = "unshare --mount" if os.geteuid() == 0 else "unshare --map-root-user --mount"


@functools.cache
def can_unshare():
    return subprocess.run([*UNSHARE_MOUNTS.split(), "true"], capture_output=True).returncode == 0
