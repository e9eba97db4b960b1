"""Runners that see other files than the rest."""

import pytest

from .namespaces import UNSHARE_MOUNTS, can_unshare


def after(mount):
    """The settings of a runner whose sessions see one more mount."""
    if not can_unshare():
        pytest.skip("this user may not make a mount namespace")
    script = f'mount {mount} && eval "$SSH_ORIGINAL_COMMAND"'
    return [f"ForceCommand {UNSHARE_MOUNTS} sh -c '{script}'"]
