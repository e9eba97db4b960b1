"""How far the playbook got, which tells a host that finished from one that was left behind."""

from __future__ import annotations

from typing import Any, Callable

from ..project.project import Project
from ..seam import api
from ..survey.expressions import is_template
from ..survey.hazards import Findings


def last_plays(project: Project, findings: Findings) -> dict[str, int]:
    """The last play of each target. Empty if tasks may change who is in it."""
    plays = project.plays()
    if len(plays) == 1:
        return dict.fromkeys(project.targets, 0)
    if (
        not findings.is_complete
        or findings.actions & {"add_host", "group_by"}
        or any(hazard.cause.regroups for hazard in findings.hazards)
    ):
        return {}
    last: dict[str, int] = {}
    for number, play in enumerate(plays):
        hosts = None if is_template(str(play.hosts)) else project.hosts_of(play)
        last.update(dict.fromkeys(project.targets if hosts is None else hosts, number))
    return last


class Progress:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.play_number = -1
        self.broke_off = False
        self.matched: set[str] = set()
        self.rounds: list[list[str]] = []  # of the current play, not yet finished
        self.after_serial_batch: list[Callable[[], None]] = []

    def install(self) -> None:
        api.PlaybookExecutor.get_serialized_batches.wrap(self.begin_play)
        api.TaskQueue.run.wrap(self.run_round)

    def begin_play(self, original: Any, executor: Any, play: Any) -> Any:
        self.play_number += 1
        self.project.prompts.scope = f"after play {self.play_number}"
        rounds = original(executor, play)
        self.rounds = [[host.name for host in hosts] for hosts in rounds]
        if self.project.order.no_limit:
            self.project.refuse_other_hosts([name for names in self.rounds for name in names])
        self.matched.update(*self.rounds)
        return rounds

    def run_round(self, original: Any, tqm: Any, play: Any) -> Any:
        try:
            result = original(tqm, play)
        except api.task_queue.AnsibleEndPlay.value:
            self.rounds = []
            raise
        del self.rounds[0]
        for listener in self.after_serial_batch if self.rounds else ():
            listener()
        self.broke_off = bool(result & tqm.RUN_FAILED_BREAK_PLAY)
        return result

    def left_behind(self) -> set[str]:
        """The hosts for which the playbook still had something when it ended."""
        hosts = {name for names in self.rounds for name in names}
        for play in self.project.plays()[self.play_number + 1 :]:
            selected = self.project.hosts_of(play)
            hosts.update(self.project.targets if selected is None else selected)
        return hosts
