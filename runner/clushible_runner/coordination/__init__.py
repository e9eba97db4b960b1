"""Decides which task a batch may run next, so that all batches act as one ansible-playbook.

A state machine without Ansible, threads or I/O: it yields the actions of `actions.py`, and is sent
their results. `batch/driver.py` carries them out. docs/internals/architecture.md has the terms.
"""
