"""Logs in to each target with Ansible's ssh plugin and the settings of its first play."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import re
import time
from typing import Any, Iterator

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.loader import connection_loader

from ..project import inventory
from ..project.project import Project
from ..seam import api
from ..targets import boots
from ..wire import messages
from .pool import Answer, Login, run_all

SSH_PLUGINS = {"ssh", "smart", "mitogen_ssh"}
# `get_vars` takes time in proportion to the limit, so hosts are limited to this many at a time.
HOSTS_PER_LIMIT = 50
MAX_OUTPUT_LENGTH = 2000
# A busy sshd or jump host drops some of the logins that come at once.
DROPPED = re.compile(r"_exchange_identification|Connection (reset|closed)")
PAUSES_AFTER_DROP = (0.5, 2)


def connection_to(project: Project, play: Any, host: str, is_fresh: bool) -> Any:
    """None if the host is not reached by ssh."""
    variables = project.variables.get_vars(play=play, host=project.inventory.get_host(host))
    template = api.Templar.itself(loader=project.loader, variables=variables).template
    plugin = variables.get("ansible_connection") or play.connection or constants.DEFAULT_TRANSPORT
    if str(template(plugin)).rpartition(".")[2] not in SSH_PLUGINS:
        return None
    context = api.play_context.PlayContext.value(play, project.arguments["passwords"])
    connection = connection_loader.get("ssh", context, None)
    keywords = {"remote_user": play.remote_user, "port": play.port, "password": context.password}
    connection.set_options(
        task_keys={name: template(value) for name, value in keywords.items() if value},
        var_options={
            name: template(variables[name]) for name in option_variables() if name in variables
        },
    )
    # Ours goes first, as ssh keeps an option's first value. A master from before a reboot hangs.
    sharing = "-o ControlPath=none" if is_fresh else "-o ControlMaster=no"
    site = connection.get_option("ssh_args") or ""
    connection.set_option("ssh_args", f"{sharing} {messages.TELLING_LOG_LEVEL} {site}")
    connection.set_option("reconnection_retries", 0)
    return connection


@functools.lru_cache(maxsize=None)
def option_variables() -> list[str]:
    return list(constants.config.get_plugin_vars("connection", "ssh"))


def log_in(connection: Any, command: str) -> Answer | None:
    """None if the login failed through this runner's fault, which says nothing of the host."""
    for pause in (*PAUSES_AFTER_DROP, 0):
        try:
            status, output, errors = connection.exec_command(command, sudoable=False)
            if status != 255:
                return True, output[-MAX_OUTPUT_LENGTH:].decode(errors="replace")
            error = errors.decode(errors="replace")
        except AnsibleConnectionFailure as failure:
            error = str(failure)
        except Exception:
            return None
        if not DROPPED.search(error):
            break
        time.sleep(pause)
    return False, error[-MAX_OUTPUT_LENGTH:]


def plays_with_hosts(project: Project, hosts: list[str]) -> Iterator[tuple[Any, list[str]]]:
    """Each host with the first play known to select it, or else with the playbook's first play."""
    inventory.limit_to(project.inventory, hosts)
    plays, left, by_play = project.plays(), set(hosts), []
    for play in plays:
        selected = left.intersection(project.hosts_of(play) or ()) if left else set()
        by_play.append((play, sorted(selected)))
        left -= selected
    for play, names in (*by_play, *((play, sorted(left)) for play in plays[:1])):
        for start in range(0, len(names), HOSTS_PER_LIMIT):
            yield play, names[start : start + HOSTS_PER_LIMIT]


def logins_for(project: Project, order: messages.ProbeHosts) -> Iterator[Login]:
    api.HostVars.itself(project.inventory, project.variables, project.loader)  # gives `hostvars`
    for play, hosts in plays_with_hosts(project, order.hosts):
        project.enter(play)
        inventory.limit_to(project.inventory, hosts)
        for host in hosts:
            connection = None
            # Skip a host whose connection variables are wrong or set by a task: the run decides.
            with contextlib.suppress(Exception):
                connection = connection_to(project, play, host, order.fresh)
            if connection:
                seconds = order.limit or 2 * float(connection.get_option("timeout")) + 10
                yield Login(host, functools.partial(log_in, connection, order.command), seconds)


def probe(project: Project, order: messages.ProbeHosts) -> dict[str, Answer]:
    """A host that could not be tried is missing from the result."""
    # At a host's end, its fork server may have reported the boot id already.
    known = {host: boots.take(project.directory, host) for host in order.hosts if not order.fresh}
    answers = {host: (True, boot) for host, boot in known.items() if boot}
    rest = dataclasses.replace(order, hosts=[host for host in order.hosts if host not in answers])
    return {**answers, **run_all(logins_for(project, rest))} if rest.hosts else answers
