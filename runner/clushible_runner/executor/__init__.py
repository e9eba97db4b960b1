"""Runs the tasks that a strategy submits, and gives exactly one result for each."""
