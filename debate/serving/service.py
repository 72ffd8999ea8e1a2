"""One model's engines: started on first use, kept saturated, retried and restarted."""

import asyncio
import logging
import random
import time
from collections import deque
from collections.abc import Callable

from debate.serving.engine import Engine, EngineDeadError, OnDelta, RetryableError
from debate.serving.messages import Reply, Request
from debate.serving.replica import MAX_RESTARTS, Replica

logger = logging.getLogger(__name__)

FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 60
MAX_RETRY_AFTER_SECONDS = 3600
# Long enough to reach past a judge's rubric, into the first speech.
_PREFIX_CHARACTERS = 1500

OnFailure = Callable[[Replica, EngineDeadError], bool]
"""Told of a replica that cannot go on. Returns whether the model will be placed afresh."""


class Service:
    def __init__(self, name: str, *, concurrency: int, retries: int, on_failure: OnFailure) -> None:
        self.name = name
        self.concurrency = concurrency
        """For each replica."""
        self.replicas: list[Replica] = []
        self._retries = retries
        self._on_failure = on_failure
        self._waiters: deque[asyncio.Future[None]] = deque()
        self._given_up: str | None = None
        self._paused_until = 0.0
        # Calls that may fail in a row. A server that has worked is given longer to come back.
        self._patience = concurrency

    def add(self, replica: Replica) -> None:
        self.replicas.append(replica)
        self._wake(1)

    def give_up(self, why: str) -> None:
        self._given_up = self._given_up or why
        self._wake(len(self._waiters))

    async def generate(self, request: Request, on_delta: OnDelta | None = None) -> Reply:
        failed: set[Replica] = set()
        retries = 0
        # A retry library's wrapper took about a fifth of each call's CPU time.
        while True:
            try:
                reply = await self._attempt(request, on_delta, failed)
            except RetryableError as error:
                if retries == self._retries:
                    self._patience -= 1
                    if self._patience <= 0:
                        self.give_up(f"its calls keep failing: {error}")
                    raise
                longest = min(MAX_WAIT_SECONDS, FIRST_WAIT_SECONDS * 2**retries)
                await asyncio.sleep(random.uniform(longest / 2, longest))
                retries += 1
            else:
                self._patience = max(8, 3 * self.concurrency)
                return reply

    async def _attempt(
        self, request: Request, on_delta: OnDelta | None, failed: set[Replica]
    ) -> Reply:
        while True:
            replica, engine = await self._choose(request, failed)
            replica.in_flight += 1
            try:
                while (pause := self._paused_until - time.monotonic()) > 0:
                    await asyncio.sleep(pause)
                return await engine.generate(request, on_delta)
            except RetryableError as error:
                failed.add(replica)
                # The server is asking all our calls to wait, not only this one.
                pause = min(error.retry_after or 0, MAX_RETRY_AFTER_SECONDS)
                if pause > MAX_WAIT_SECONDS and self._paused_until < time.monotonic():
                    logger.warning("%s asks us to wait %d s.", self.name, pause)
                self._paused_until = max(self._paused_until, time.monotonic() + pause)
                raise
            except EngineDeadError as error:
                # Every call in flight reports the same death, and only the first one counts.
                if replica.engine is engine:
                    replica.engine = None
                    replica.starting = asyncio.create_task(self._revive(replica, error))
            finally:
                replica.in_flight -= 1
                self._wake(1)

    async def _choose(self, request: Request, failed: set[Replica]) -> tuple[Replica, Engine]:
        while not self._given_up:
            for replica in self.replicas:
                replica.starting = replica.starting or asyncio.create_task(self._start(replica))
            running = [(r, r.engine) for r in self.replicas if r.engine]
            untried = [pair for pair in running if pair[0] not in failed] or running
            free = [pair for pair in untried if pair[0].in_flight < self.concurrency]
            if len(free) > 1:
                # Calls that share a prefix go to one cache, unless that unbalances the load.
                warm = running[hash(request.messages[0].text[:_PREFIX_CHARACTERS]) % len(running)]
                least = min(free, key=lambda pair: pair[0].in_flight)
                balanced = warm in free and warm[0].in_flight <= 1.25 * least[0].in_flight + 1
                return warm if balanced else least
            if free:
                return free[0]
            waiter = asyncio.get_running_loop().create_future()
            self._waiters.append(waiter)
            try:
                await waiter
            except asyncio.CancelledError:
                self._wake(1)
                raise
        raise EngineDeadError(self._given_up)

    async def _start(self, replica: Replica) -> None:
        if replica.placement:
            logger.info(
                "Loading %s on %s", self.name, ", ".join(c.label for c in replica.placement.cards)
            )
        try:
            await replica.start()
        except EngineDeadError as error:
            self._drop(replica, error)
        except Exception as error:
            # Calls are waiting for this task, and would otherwise wait for ever.
            self._drop(replica, EngineDeadError(f"{type(error).__name__}: {error}"))
        self._wake(len(self._waiters))

    async def _revive(self, replica: Replica, error: EngineDeadError) -> None:
        if replica.placement is None or replica.restarts == MAX_RESTARTS or not error.restartable:
            self._drop(replica, error)
            return
        replica.restarts += 1
        logger.warning("Restarting %s: %s", self.name, error)
        await replica.launcher.stop()
        while replica.in_flight:
            await asyncio.sleep(0.05)
        await self._start(replica)

    def _drop(self, replica: Replica, error: EngineDeadError) -> None:
        if replica not in self.replicas:
            return
        self.replicas.remove(replica)
        if self._on_failure(replica, error) or self.replicas:
            logger.warning("%s goes on elsewhere: %s", self.name, error)
        else:
            self.give_up(str(error))

    def _wake(self, count: int) -> None:
        while count and self._waiters:
            if not (waiter := self._waiters.popleft()).done():
                waiter.set_result(None)
                count -= 1
