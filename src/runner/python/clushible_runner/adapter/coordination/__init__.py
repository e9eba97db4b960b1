"""What makes the batches of a run behave as one ansible-playbook."""
