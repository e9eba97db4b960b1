"""Gets into the site's own ansible-playbook, whatever wraps it, through PYTHONPATH.

Ansible imports `getpass` early, and gets the real module from here. The usual `sitecustomize` would
lose to a wrapper that puts its own ahead of ours, as `module load` does.
"""

import importlib
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))

importlib.import_module("clushible_runner.seam.entrance").arm(HERE)
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
del sys.modules["getpass"]
importlib.import_module("getpass")
