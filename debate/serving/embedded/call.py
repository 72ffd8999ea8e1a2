"""One request on its way between the event loop and the model's thread."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from debate.serving.engine import CallError, OnDelta
from debate.serving.messages import Reply, Request


class Call:
    """Made on the event loop. Its public methods are for the model's thread."""

    def __init__(self, request: Request, on_delta: OnDelta | None) -> None:
        self.request = request
        self._on_delta = on_delta
        self._loop = asyncio.get_running_loop()
        self._began = time.monotonic()
        self._ended = False
        self.reply: asyncio.Future[Reply] = self._loop.create_future()

    @property
    def over(self) -> bool:
        """Whether it was answered, failed or was cancelled."""
        return self._ended or self.reply.done()

    def stream(self, text: str) -> None:
        if text and (on_delta := self._on_delta):
            self._on_loop(lambda: on_delta(text))

    def answer(self, reply: Reply) -> None:
        self._ended = True
        timed = reply.model_copy(update={"seconds": time.monotonic() - self._began})
        self._on_loop(lambda: self.reply.set_result(timed))

    def fail(self, error: CallError) -> None:
        self._ended = True
        self._on_loop(lambda: self.reply.set_exception(error))

    def _on_loop(self, action: Callable[[], None]) -> None:
        def act() -> None:
            if self.reply.done():
                return
            try:
                action()
            except Exception as error:  # The caller's `on_delta` failed, so the caller hears of it.
                self.reply.set_exception(error)

        with suppress(RuntimeError):  # The loop has closed, and nobody is waiting.
            self._loop.call_soon_threadsafe(act)
