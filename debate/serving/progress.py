"""How work tells an interface where it stands."""

from collections.abc import Callable

Progress = Callable[[str, int, int, int], None]
"""Called with a phase's name, its jobs done, its jobs in all, and the tokens that it has made."""


def silent(phase: str, done: int, total: int, tokens: int) -> None:
    """Shows nothing."""
