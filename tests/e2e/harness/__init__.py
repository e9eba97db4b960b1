"""What the end-to-end tests stand on. conftest.py makes fixtures of it."""

from .cluster import Cluster, Server
from .project import Project, Result, Running
from .waiting import wait_until

__all__ = ["Cluster", "Project", "Result", "Running", "Server", "wait_until"]
