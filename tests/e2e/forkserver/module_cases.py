"""Seeded calls of the modules that run in the resident, on files, accounts and units."""

from .package_cases import shell

SET_UP = """
set -e; mkdir -p /srv/t/dir; cd /srv/t; printf 'a=1\\nb=2\\n' >file; ln -s file link
ln -s none broken
unit='[Service]\\nExecStart=/bin/sleep infinity\\n[Install]\\nWantedBy=default.target\\n'
for name in on off masked many@; do printf "$unit" >/usr/lib/systemd/system/$name.service; done
echo Alias=other.service >>/usr/lib/systemd/system/on.service
systemctl enable --now on many@1; systemctl mask masked
"""
PATHS = [f"/srv/t/{name}" for name in ("file", "dir", "link", "broken", "none", "é")]
UNITS = ["on", "off", "masked", "other", "many@1", "many@2.service", "unknown", "dbus.socket"]
UNIT = {"state": ["started", "stopped"], "enabled": [True, False]}
# For each module: the arguments that it always gets, those that it may get, and a calm call.
MODULES = {
    "file": (
        {"path": PATHS},
        {"state": ["file", "directory", "absent"], "mode": ["0644", "u+x"], "owner": ["root", "x"]},
        {"path": PATHS[0]},
    ),
    "stat": ({"path": PATHS}, {"follow": [True], "get_mime": [False]}, {"path": PATHS[0]}),
    "lineinfile": (
        {"path": PATHS, "line": ["a=1", "a=2"]},
        {"regexp": ["^a", "("], "state": ["absent"], "create": [True], "validate": ["true %s"]},
        {"path": PATHS[0], "line": "a=1"},
    ),
    "blockinfile": (
        {"path": PATHS, "block": ["c=3", ""]},
        {"create": [True], "state": ["absent"]},
        {"path": PATHS[0], "state": "absent"},
    ),
    "replace": (
        {"path": PATHS, "regexp": ["b=2", "z"]},
        {"replace": ["b=3"]},
        {"path": PATHS[0], "regexp": "z"},
    ),
    "find": ({"paths": PATHS}, {"file_type": ["any"], "contains": ["a"]}, {"paths": "/srv/t"}),
    "slurp": ({"src": PATHS}, {}, {"src": PATHS[0]}),
    "ping": ({}, {"data": ["crash", "é"]}, {}),
    "getent": ({"database": ["passwd", "group"]}, {"key": ["app", "root"]}, {"database": "group"}),
    "group": ({"name": ["app", "staff"]}, {"gid": [4400], "system": [True]}, {"name": "staff"}),
    "user": (
        {"name": ["app", "games"]},
        {"shell": ["/bin/sh"], "groups": ["staff"], "password": ["$6$a$b", "plain words"]},
        {"name": "daemon"},
    ),
    "systemd": ({"name": UNITS[:-1]}, {**UNIT, "masked": [False]}, {"name": "on", "enabled": True}),
    "service": (
        {"name": UNITS[:-1], "use": ["systemd"]},
        UNIT,
        {"name": "on", "state": "started", "use": "systemd"},
    ),
}


def module_tasks(chance, count):
    yield shell(SET_UP)
    yield {"setup": {"fact_path": "/none"}}  # a script of this machine might warn
    yield {"service_facts": None}
    yield {"copy": {"content": "a", "dest": "/srv/t/{{ item }}"}, "loop": ["new", "new", "dir"]}
    for module, (_, _, calm) in MODULES.items():
        yield {module: calm}
    yield {"systemd": {"name": "{{ item }}", "enabled": True}, "loop": UNITS, "check_mode": True}
    newer = "'systemd_service' if ansible_version.minor > 14 else 'systemd'"
    yield {"action": "{{ %s }} name=on state=started" % newer}
    for module in chance.sample([*MODULES] * count, len(MODULES) * count):
        always, maybe, _ = MODULES[module]
        options = {**always, **{name: maybe[name] for name in maybe if chance.random() < 0.5}}
        keywords = {"check_mode": chance.random() < 0.2, "diff": chance.random() < 0.5}
        if chance.random() < 0.1:
            keywords["environment"] = {"SITE": "1"}
        given = {name: chance.choice(values) for name, values in options.items()}
        yield {module: given, "loop": [1, 2], **keywords}
