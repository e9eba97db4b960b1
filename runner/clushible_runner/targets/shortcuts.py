"""Which modules get a shortcut on the node, and the test mode that compares it with the real thing.

compared.txt lists each payload that has passed that comparison, by a digest of all its code. So a
site's module of the same name, a patched one and that of an unknown release get none.
"""

from __future__ import annotations

import functools
import json
import os
import pathlib
import re
from typing import Any, Iterator

from .payload import Payload
from .session import Reply, Session

# Names a file, to which each comparison adds a line.
COMPARING = os.environ.get("ANSIBLE_CLUSHIBLE_TEST_COMPARE", "")
RESIDENT = (
    "apt blockinfile dnf file find getent group lineinfile ping replace slurp stat systemd "
    "systemd_service user"
)
SHORTCUTS = {f"ansible.modules.{name}": "resident" for name in RESIDENT.split()}
SHORTCUTS.update({"ansible.modules.setup": "fork", "ansible.modules.service_facts": "fork"})
# What the real `apt` may change without saying so.
LOOK_AT_APT = b"cksum /var/lib/dpkg/status /var/lib/apt/extended_states; ls -li /var/lib/apt/lists"
UNREAD = re.compile("/stat/(mimetype|charset|version|attr)")  # by `copy`
# systemd prints these sets of units in an order that changes each time that it loads the unit.
UNIT_SETS = re.compile("/status/(After|Before|Conflicts|Requires|Wants|RequiredBy|WantedBy|Names)")
MOST_PAIRS = 4


@functools.lru_cache(maxsize=None)
def compared() -> set[str]:
    lines = pathlib.Path(__file__).with_name("compared.txt").read_text().splitlines()
    return {line.split()[0] for line in lines if not line.startswith("#")}


def shortcut_for(payload: Payload) -> str:
    is_allowed = COMPARING or payload.code_digest in compared()
    return SHORTCUTS.get(payload.name, "") if is_allowed else ""


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Each value by its path. Order counts at the top; that of facts comes from Python's sets."""
    if isinstance(value, (dict, list)):
        items = dict(value if isinstance(value, dict) else enumerate(value))
        yield path, repr(sorted(items) if path else list(items))
        for key, item in items.items():
            yield from leaves(item, f"{path}/{key}")
    elif UNIT_SETS.fullmatch(path):
        yield path, repr(sorted(str(value).split()))
    else:
        yield path, repr(value)


def differences(pairs: list[tuple[Any, Any]]) -> list[str]:
    """Where ours has never equalled the real result. What the real module varies cannot count."""
    ours, real = ([dict(leaves(pair[side])) for pair in pairs] for side in (0, 1))
    return sorted(
        path
        for path in {*ours[0], *real[0]}
        if all(each.get(path) == real[0].get(path) for each in real)
        and all(each.get(path) != real[0].get(path) for each in ours)
    )


def result_of(reply: Reply) -> Any:
    try:
        return json.loads(reply.body[: reply.header["size"]])
    except (ValueError, KeyError):
        return None


def compare(
    session: Session, request: dict[str, Any], body: bytes, ours: Reply, digest: str
) -> Reply:
    """The reply, or a failure if the real module gives or does anything else."""
    way, look = ours.header.get("shortcut"), {"op": "command", "terminal": None}
    found: list[str] = []
    pairs: list[tuple[Any, Any]] = []
    while way and len(pairs) < MOST_PAIRS and (found or not pairs):
        again = session.ask(request, body) if pairs else ours
        before = session.ask(look, LOOK_AT_APT).body if way == "answer" else b""
        real = result_of(session.ask({**request, "shortcut": "", "compares": True}, body))
        pairs.append((result_of(again), real))
        found = [p for p in differences(pairs) if not (request["is_for_copy"] and UNREAD.match(p))]
        has_changed = not real or real.get("changed") != pairs[0][0].get("changed")
        if has_changed or (before and before != session.ask(look, LOOK_AT_APT).body):
            found = ["what it does"]
            break
    with open(COMPARING, "a") as log:
        print(digest, request["name"], "different" if found else way or "real", file=log)
    if not found:
        return ours
    failure = json.dumps({"failed": True, "msg": f"the real module differs in {found}"}).encode()
    return Reply({"op": "done", "status": 1, "size": len(failure)}, failure)
