"""Makes the runners one localhost: a file that a local task wrote is carried to its readers."""
