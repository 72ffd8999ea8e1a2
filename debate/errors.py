"""Errors whose message is meant for the user."""

import difflib
from collections.abc import Iterable


class DebateError(Exception):
    """Bad input or a bad set-up. The command line prints the message and exits with 2."""


def suggest(given: str, allowed: Iterable[str]) -> str:
    """The sentence that follows "unknown X": the nearest allowed value, or all of them."""
    choices = sorted(allowed)
    if close := difflib.get_close_matches(given, choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(choices)}."
