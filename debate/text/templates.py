"""Checking a user's prompt template before any model sees it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from debate.errors import DebateError


@contextmanager
def template_errors(name: str) -> Iterator[None]:
    try:
        yield
    except DebateError:
        raise
    except Exception as error:
        # A template is a small program, and can fail in any way.
        raise DebateError(f"prompts.{name} cannot be rendered: {error}") from None


def require_shown(name: str, rendered: str, needed: Mapping[str, str]) -> None:
    """`needed` maps each variable that the prompt must show to the value that it was given."""
    for variable, value in needed.items():
        if value.casefold() not in rendered.casefold():
            raise DebateError(f"prompts.{name} must include {{{{ {variable} }}}}.")
