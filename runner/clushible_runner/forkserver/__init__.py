"""The fork server, which runs on a target: a warm Python that forks for each module.

It is sent over the connection and lives in memory only. It must run on every Python that Ansible
supports on a target, from 2.7, so its types are in comments. `targets/` is the other end.
"""
