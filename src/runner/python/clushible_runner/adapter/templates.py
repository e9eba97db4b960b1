"""Compiles each Jinja template once."""


def install() -> None:
    pass
