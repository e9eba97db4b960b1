"""Finds, before the run, the places where hosts can observe each other."""
