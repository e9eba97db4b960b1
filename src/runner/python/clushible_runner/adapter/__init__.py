"""All that touches Ansible. Each part checks for what it needs in `compat`."""
