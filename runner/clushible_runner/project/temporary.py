"""Where Ansible keeps its temporary files on the runner."""

from __future__ import annotations

import multiprocessing.util
import os
import shutil
import tempfile

from ansible import constants

from .. import scratch


def use_private_directory(directory: str) -> None:
    """Ansible's own is in the home directory, which runners share and nobody sweeps."""
    # Asking Ansible where this setting came from would make another such directory.
    usual = os.path.join(
        os.path.expanduser(getattr(constants, "ANSIBLE_HOME", "~/.ansible")), "tmp"
    )
    if os.path.dirname(constants.DEFAULT_LOCAL_TMP) == usual:
        shutil.rmtree(constants.DEFAULT_LOCAL_TMP, ignore_errors=True)
        use_temporary_directory(os.path.join(directory, "local"))
    else:
        scratch.remove_also(directory, constants.DEFAULT_LOCAL_TMP)


def keep_sockets_in(directory: str) -> None:
    """From 2.22, Ansible listens on a socket of multiprocessing's, which a kill would leave."""
    usual, tempfile.tempdir = tempfile.tempdir, directory
    multiprocessing.util.get_temp_dir()
    tempfile.tempdir = usual


def use_temporary_directory(path: str) -> None:
    os.mkdir(path, 0o700)
    setattr(constants, "DEFAULT_LOCAL_TMP", path)
