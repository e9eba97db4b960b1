"""What the processes of a runner and the controller say to each other."""
