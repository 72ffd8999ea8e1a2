"""Stopping a model whose first replies are mostly unreadable, before it wastes the night."""

from debate.serving.engine import EngineDeadError, RejectedError

_SHOWN_CHARACTERS = 600


class Probation:
    def __init__(self, replies: int = 20) -> None:
        """It covers the first `replies`, so 0 never stops the model."""
        self._replies = replies
        self._first: list[bool] = []

    def record(self, unreadable: str | None) -> None:
        """Raises a CallError if given a reply that could not be read."""
        if len(self._first) < self._replies:
            self._first.append(unreadable is None)
        if unreadable is None:
            return
        shown = f"It replied: {unreadable[:_SHOWN_CHARACTERS]!r}"
        if not unreadable:
            shown += ". If it thinks before it answers, set `thinking: true` on it."
        if self._first.count(False) > self._replies // 2:
            raise EngineDeadError(f"most of its first replies are unreadable. {shown}")
        raise RejectedError(f"unreadable reply. {shown}")
