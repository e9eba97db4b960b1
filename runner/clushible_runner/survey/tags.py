"""Finds the words of --tags and --skip-tags that match no task, which Ansible passes over."""

from __future__ import annotations

from ..project.project import Project
from .expressions import is_template
from .walk import Walk

SPECIAL = {"", "all", "always", "never", "tagged", "untagged"}


def unmatched_tags(project: Project, walks: dict[int, Walk]) -> list[str]:
    """Empty if a template or an include that cannot be read may give any tag."""
    given = {
        tag.strip()
        for flag, _, value in (word.partition("=") for word in project.order.arguments)
        if flag in ("--tags", "--skip-tags") and not project.order.inquiry["module"]
        for tag in value.split(",")
    }
    left = given.difference(SPECIAL, *(walk.tags for walk in walks.values()))
    for number, play in enumerate(project.plays() if left else ()):
        try:
            walk = walks.get(number) or Walk(project, play)
        except Exception:  # a play for other hosts must not spoil the survey
            return []
        if any(map(is_template, walk.tags)) or any(entry.is_opaque for entry in walk.entries):
            return []
        left -= walk.tags
    return sorted(left)
