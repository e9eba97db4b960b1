"""Calls of the site's ansible-playbook as it is, which every mode makes."""
