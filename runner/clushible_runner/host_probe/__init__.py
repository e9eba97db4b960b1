"""Runs one short command on many targets at once, without Ansible's workers or Python there."""
