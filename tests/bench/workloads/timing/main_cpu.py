"""Notes the CPU time of the process that runs the plays, without its start-up and its workers."""

import pathlib
import time

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "main_cpu"

    def v2_playbook_on_start(self, playbook):
        self.start = time.process_time()

    def v2_playbook_on_stats(self, stats):
        with open(pathlib.Path(__file__).parents[1] / "main_cpu", "a") as file:
            print(time.process_time() - self.start, file=file)
