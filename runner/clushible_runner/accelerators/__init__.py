"""Less work for each task. None of it may change a result."""
