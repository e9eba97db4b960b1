"""Tries an Ansible that we have not seen: `project/` runs plain and split, and must end alike."""
