"""The plugin file that Ansible loads in the basic mode. It restores the site's environment."""

import importlib
import json
import os
import sys

if "CLUSHIBLE_JOB" not in os.environ:
    sys.exit("Ansible did not load clushible's callback; a wrapper must keep the environment")
JOB = json.loads(os.environ.pop("CLUSHIBLE_JOB"))
for name, value in JOB["environment"].items():
    if value is None:
        del os.environ[name]
    else:
        os.environ[name] = value

sys.path.append(JOB["library"])
plugins = importlib.import_module("clushible_runner.basic.callback")
sys.path.remove(JOB["library"])


class CallbackModule(plugins.BasicReporter if "hosts" in JOB else plugins.Recorder):  # type: ignore
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__(JOB)
