"""For each target in flight, the owner of its connection and of what runs over it."""
