"""One model's engine: started on first use, kept saturated, retried and restarted."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from debate.serving.engine import Engine, EngineDeadError, Launcher, OnDelta, RetryableError
from debate.serving.messages import Reply, Request

logger = logging.getLogger(__name__)

MAX_RESTARTS = 2
FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 60
MAX_RETRY_AFTER_SECONDS = 3600


class Service:
    def __init__(
        self,
        name: str,
        create: Callable[[], Awaitable[Launcher]],
        *,
        concurrency: int,
        retries: int,
        ours: bool,
    ) -> None:
        self.concurrency = concurrency
        self._name = name
        self._create = create
        self._retries = retries
        self._restarts_left = MAX_RESTARTS if ours else 0
        self._ours = ours
        self._slots = asyncio.Semaphore(concurrency)
        self._changing = asyncio.Lock()
        self._launcher: Launcher | None = None
        self._engine: Engine | None = None
        self._starts = 0
        self._given_up: str | None = None
        self._paused_until = 0.0
        # Calls that may fail in a row. A server that has worked is given longer to come back.
        self._patience = concurrency

    async def generate(self, request: Request, on_delta: OnDelta | None = None) -> Reply:
        async with self._slots:
            retrying = AsyncRetrying(
                retry=retry_if_exception_type(RetryableError),
                stop=lambda state: state.attempt_number > self._retries,
                wait=self._wait,
                reraise=True,
            )
            try:
                reply: Reply = await retrying(self._attempt, request, on_delta)
            except RetryableError as error:
                self._patience -= 1
                if self._patience <= 0:
                    self._given_up = f"its calls keep failing: {error}"
                raise
            self._patience = max(8, 3 * self.concurrency)
            return reply

    async def stop(self) -> None:
        async with self._changing:
            await self._stop()

    async def _attempt(self, request: Request, on_delta: OnDelta | None) -> Reply:
        while (pause := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        engine = await self._running()
        start = self._starts
        try:
            return await engine.generate(request, on_delta)
        except EngineDeadError as error:
            await self._bury(start, error)
            return await self._attempt(request, on_delta)

    async def _running(self) -> Engine:
        async with self._changing:
            if self._given_up:
                raise EngineDeadError(self._given_up)
            if self._engine is None:
                if self._ours:
                    logger.info("Loading %s", self._name)
                try:
                    self._launcher = self._launcher or await self._create()
                    self._engine = await self._launcher.start()
                    self._starts += 1
                except EngineDeadError as error:
                    self._given_up = str(error)
                    raise
                finally:
                    if self._engine is None:
                        await self._stop()
            return self._engine

    async def _bury(self, start: int, error: EngineDeadError) -> None:
        """Every call in flight reports the same death, and only the first one counts."""
        async with self._changing:
            if self._engine is None or start != self._starts:
                return
            if self._restarts_left:
                self._restarts_left -= 1
                logger.warning("Restarting %s: %s", self._name, error)
            else:
                self._given_up = str(error)
            if self._ours:
                await self._stop()

    async def _stop(self) -> None:
        self._engine = None
        if self._launcher is not None:
            await self._launcher.stop()

    def _wait(self, state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        if isinstance(error, RetryableError) and error.retry_after is not None:
            # The server is asking all our calls to wait, not only this one.
            pause = min(error.retry_after, MAX_RETRY_AFTER_SECONDS)
            self._paused_until = max(self._paused_until, time.monotonic() + pause)
        longest = min(MAX_WAIT_SECONDS, FIRST_WAIT_SECONDS * 2.0 ** (state.attempt_number - 1))
        return random.uniform(longest / 2, longest)
