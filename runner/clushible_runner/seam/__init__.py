"""The only code that names Ansible's private API. `split.txt` and `speed.txt` list it.

Importing this package imports nothing of Ansible. `api`, `results`, `tasks` and `values` may be
imported once `check.judge` has passed; `callbacks` needs no check.
"""
