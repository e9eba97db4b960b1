"""Ansible's results as events for the controller, in either mode."""
