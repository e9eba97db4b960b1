"""The controller's end on a runner. It needs only the standard library."""
