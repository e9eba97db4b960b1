"""What runs on a runner: the launcher, and the adapter inside ansible-playbook."""
