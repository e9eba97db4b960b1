"""Logs in to targets through Ansible's ssh plugin, set up as for the first play that has each."""

from __future__ import annotations

import contextlib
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
# Ansible lists the whole limit for each host's variables, so the limit is kept this short.
HOSTS_PER_LIMIT = 50
LONGEST_TEXT = 2000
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
    # ssh takes the first value of an option. A master from before a reboot would only hang.
    sharing = "-o ControlPath=none" if is_fresh else "-o ControlMaster=no"
    connection.set_option("ssh_args", f"{sharing} {connection.get_option('ssh_args') or ''}")
    connection.set_option("reconnection_retries", 0)
    return connection


@functools.lru_cache(maxsize=None)
def option_variables() -> list[str]:
    return list(constants.config.get_plugin_vars("connection", "ssh"))


def log_in(connection: Any, command: str) -> Answer | None:
    """None if the fault is this runner's."""
    for pause in (*PAUSES_AFTER_DROP, 0):
        try:
            status, output, errors = connection.exec_command(command, sudoable=False)
            if status != 255:
                return True, output[-LONGEST_TEXT:].decode(errors="replace")
            complaint = errors.decode(errors="replace")
        except AnsibleConnectionFailure as failure:
            complaint = str(failure)
        except Exception:
            return None
        if not DROPPED.search(complaint):
            break
        time.sleep(pause)
    return False, complaint[-LONGEST_TEXT:]


def plays_with_hosts(project: Project, hosts: list[str]) -> Iterator[tuple[Any, list[str]]]:
    """The hosts that no play selects, or only one that cannot be told yet, go with the first."""
    inventory.limit_to(project.inventory, hosts)
    plays, left, shares = project.plays(), set(hosts), []
    for play in plays:
        selected = left.intersection(project.hosts_of(play) or ()) if left else set()
        shares.append((play, sorted(selected)))
        left -= selected
    for play, names in (*shares, *((play, sorted(left)) for play in plays[:1])):
        for start in range(0, len(names), HOSTS_PER_LIMIT):
            yield play, names[start : start + HOSTS_PER_LIMIT]


def logins_for(project: Project, order: messages.ProbeHosts) -> Iterator[Login]:
    api.HostVars.itself(project.inventory, project.variables, project.loader)  # gives `hostvars`
    for play, hosts in plays_with_hosts(project, order.hosts):
        project.enter(play)
        inventory.limit_to(project.inventory, hosts)
        for host in hosts:
            connection = None
            # Variables that only a task sets, or that are wrong, are for the run to deal with.
            with contextlib.suppress(Exception):
                connection = connection_to(project, play, host, order.fresh)
            if connection:
                seconds = order.limit or 2 * float(connection.get_option("timeout")) + 10
                yield Login(host, functools.partial(log_in, connection, order.command), seconds)


def probe(project: Project, order: messages.ProbeHosts) -> dict[str, Answer]:
    """A host that could not be tried has no answer."""
    known = {host: boots.take(project.directory, host) for host in order.hosts if not order.fresh}
    answers = {host: (True, boot) for host, boot in known.items() if boot}
    order.hosts = [host for host in order.hosts if host not in answers]
    return {**answers, **run_all(logins_for(project, order))} if order.hosts else answers
