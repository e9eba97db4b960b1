"""When a batch may run what, so that all batches together act as one ansible-playbook.

A state machine without Ansible, threads or I/O: it yields the actions of `actions.py`, and is sent
their answers. `batch/driver.py` carries them out.
"""
