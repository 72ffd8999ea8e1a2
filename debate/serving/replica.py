"""One engine of a model: started, drained and stopped one step at a time."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field

from debate.serving.engine import Engine, Launcher
from debate.serving.placement.packing import Placement

MAX_RESTARTS = 2


@dataclass(eq=False)
class Replica:
    launcher: Launcher
    placement: Placement | None = None
    """None for a URL."""
    turn: Callable[[], AbstractAsyncContextManager[object]] = nullcontext
    """Held while it starts, since a start fails if its cards' free memory changes."""
    engine: Engine | None = None
    """Set only while it takes calls."""
    in_flight: int = 0
    restarts: int = 0
    starting: "asyncio.Task[None] | None" = field(default=None, repr=False)

    async def start(self) -> None:
        async with self.turn():
            try:
                self.engine = await self.launcher.start()
            finally:
                if self.engine is None:
                    await self.launcher.stop()

    async def drain(self) -> None:
        """Takes no more calls, and lets those in flight end."""
        if self.starting is not None:
            self.starting.cancel()
            await asyncio.wait([self.starting])
        self.engine = self.starting = None
        while self.in_flight:
            await asyncio.sleep(0.05)
