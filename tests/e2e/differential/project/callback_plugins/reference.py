"""Enabled in the reference run only: marks its plays and tasks among the notes, and its recap."""

import json
import pathlib

from ansible.plugins.callback import CallbackBase

PROJECT = pathlib.Path(__file__).parent.parent


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "reference"
    CALLBACK_NEEDS_ENABLED = True

    linear = True

    def mark(self, kind):
        with open(PROJECT / "notes.jsonl", "a") as log:
            log.write(json.dumps({"mark": kind}) + "\n")

    def v2_playbook_on_play_start(self, play):
        """Ansible calls this again for each `serial` batch."""
        self.linear = "linear" in play.strategy
        self.mark("play")

    def v2_playbook_on_task_start(self, task, is_conditional=False):
        if self.linear:
            self.mark("task")

    v2_playbook_on_handler_task_start = v2_playbook_on_task_start

    def v2_playbook_on_stats(self, stats):
        recap = {host: stats.summarize(host) for host in stats.processed}
        for counters in recap.values():
            counters["failed"] = counters.pop("failures")
        (PROJECT / "recap.json").write_text(json.dumps({"hosts": recap, "stats": stats.custom}))
