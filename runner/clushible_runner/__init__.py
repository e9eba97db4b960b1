"""What runs on a runner: the launcher, and the zygote inside ansible-playbook."""
