"""The first process on a runner: it starts Ansible and relays its messages to the controller.

It imports only the standard library.
"""
