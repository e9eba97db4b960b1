"""Runs a command beside a private cluster, which is gone afterwards.

The runners are svc1, svc2, ...; every other name is a node. The command's HOME, state directory
and ssh_config are private too.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys

from harness import Cluster, Project


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runners", type=int, default=2, metavar="COUNT")
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command
    # Runners have a /tmp of their own, and the project or the command may lie there.
    cluster = Cluster([os.getcwd(), shutil.which(args.command[0]) or os.getcwd()])
    try:
        cluster.runners(args.runners)
        cluster.nodes()
        project = Project(cluster.directory / "controller", cluster, binary=None)
        return subprocess.call(args.command, env={**os.environ, **project.env})
    finally:
        cluster.close()


if __name__ == "__main__":
    sys.exit(main())
