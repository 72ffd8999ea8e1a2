"""The seams that every backend fits, and the ways a call can fail."""

from collections.abc import Callable
from typing import Protocol

from debate.serving.messages import Reply, Request

OnDelta = Callable[[str], None]
"""Called on the event loop with each new piece of generated text."""


class CallError(Exception):
    """A call gave no reply. It is never stored and never scored."""


class RetryableError(CallError):
    """The same request may well succeed later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class TimedOutError(RetryableError):
    def __init__(self, message: str = "the server did not answer in time") -> None:
        super().__init__(message)


class RejectedError(CallError):
    """This request will never succeed, as when it overflows the context. Others may."""


class EngineDeadError(CallError):
    """No request will succeed on this engine."""

    restartable = True


class OutOfMemoryError(EngineDeadError):
    """It could not start in the memory that it was given."""


class NodeLostError(EngineDeadError):
    restartable = False


class Engine(Protocol):
    async def generate(self, request: Request, on_delta: OnDelta | None = None) -> Reply:
        """Cancelling the task ends the model's work on the request."""


class Launcher(Protocol):
    """Starts and stops one engine. It can be started again after a stop."""

    async def start(self) -> Engine:
        """Raises EngineDeadError, naming the cause, if the model cannot be served."""

    async def stop(self, *, sleep: bool = False) -> None:
        """Frees all that `start` took, even if it failed or was cancelled. With `sleep`, it may
        free only the GPU, to make the next start quick."""
