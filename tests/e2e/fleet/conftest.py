from unattended.conftest import marks  # noqa: F401
