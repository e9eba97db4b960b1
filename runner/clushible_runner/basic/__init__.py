"""The basic mode: Ansible's command line and a callback plugin, and no private API."""
