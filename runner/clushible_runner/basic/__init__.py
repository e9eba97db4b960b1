"""The fallback for an unknown Ansible: plain ansible-playbook with a callback, no private API."""
