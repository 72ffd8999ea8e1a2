"""A pool and its log, and the way that jobs are fed through them."""

import asyncio
import logging
import sqlite3
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Sequence, Sized
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from debate.config import Model, Serving
from debate.config.model import EngineName
from debate.errors import DebateError
from debate.serving.blocking import together
from debate.serving.engine import CallError, EngineDeadError, RejectedError
from debate.serving.identity import Identified, identify
from debate.serving.launchers import Launchers
from debate.serving.log import Log
from debate.serving.messages import Reply, Request
from debate.serving.pool import Pool
from debate.serving.progress import Progress, silent
from debate.store.calls import Calls

logger = logging.getLogger(__name__)

Job = TypeVar("Job")
Job_co = TypeVar("Job_co", covariant=True)

_TICK_SECONDS = 1.0
_PROBLEMS_SHOWN = 3


class Feed(Sized, Protocol[Job_co]):
    """Jobs that become ready while the work goes on. Its length is how many it expects in all."""

    async def take(self) -> Job_co | None:
        """None once there will be no more."""


class Session:
    def __init__(
        self,
        db: sqlite3.Connection,
        launchers: Launchers,
        serving: Serving,
        progress: Progress,
        replay_only: bool,
    ) -> None:
        self.launchers = launchers
        self.pool = Pool(launchers, serving)
        self.log = Log(Calls(db), self._count_missing if replay_only else self.pool.generate)
        self.problems: list[str] = []
        """Why work was left undone."""
        self.missing: Counter[Identified] = Counter()
        """When only replaying: the calls that the log did not have."""
        self._db = db
        self._serving = serving
        self._progress = progress
        self._replay_only = replay_only

    def identify(self, entries: Iterable[Model]) -> list[Identified]:
        """Raises one DebateError that lists every model at fault."""
        models, problems = [], []
        for entry in entries:
            try:
                models.append(identify(entry, self._serving, self._db))
            except DebateError as error:
                problems.append(str(error))
        if problems:
            raise DebateError("\n".join(problems))
        return models

    async def work(
        self,
        phase: str,
        models: Sequence[Identified],
        jobs: Sequence[Job] | Feed[Job],
        do: Callable[[Job], Awaitable[object]],
        on_time: Callable[[float], None] = lambda seconds: None,
    ) -> None:
        """Holds the models, and does the jobs through a window that keeps the first one busy.

        A job that raises CallError is left undone and the others go on, unless the engine is
        dead. Either way the cause joins `problems`. `on_time` is told of time as it is spent.
        """
        if not len(jobs):
            return
        take = _taker(jobs) if isinstance(jobs, Sequence) else jobs.take
        failures: Counter[str] = Counter()
        done, last_tick = 0, 0.0

        async def worker() -> None:
            nonlocal done
            while (job := await take()) is not None:
                try:
                    await do(job)
                except EngineDeadError:
                    raise
                except CallError as error:
                    failures[str(error)] += 1
                done += 1
                # A job that is all in the log never waits, and would keep Ctrl-C out.
                await asyncio.sleep(0)

        def tick() -> None:
            nonlocal last_tick
            now, tokens = time.monotonic(), self._tokens(models) - tokens_before
            if self.log.new_calls > calls_before:
                on_time(now - last_tick)
                last_tick = now
            self._progress(phase, done, len(jobs), tokens)

        held = () if self._replay_only else models
        follows = not isinstance(jobs, Sequence)
        async with self.pool.hold(*held, jobs_left=lambda: len(jobs) - done, follows=follows):
            last_tick, calls_before = time.monotonic(), self.log.new_calls
            tokens_before = self._tokens(models)
            width = min(len(jobs), self.pool.window(models[0]))
            try:
                await _while_ticking(together(*(worker() for _ in range(width))), tick)
            except EngineDeadError as error:
                self._report(f"{phase} stopped: {error}")
        for message, count in failures.most_common(_PROBLEMS_SHOWN):
            self._report(f"{phase}: {count:,} of {len(jobs):,} left undone: {message}")

    def _tokens(self, models: Sequence[Identified]) -> int:
        return sum(self.log.new_tokens[server] for server in {model.server for model in models})

    def _report(self, problem: str) -> None:
        if not self._replay_only:
            logger.warning("%s", problem)
            self.problems.append(problem)

    async def _count_missing(self, model: Identified, request: Request) -> Reply:
        self.missing[model] += 1
        raise RejectedError("not stored")


@asynccontextmanager
async def open_session(
    db: sqlite3.Connection,
    logs: Path,
    engine: EngineName,
    serving: Serving,
    progress: Progress = silent,
    *,
    replay_only: bool = False,
) -> AsyncIterator[Session]:
    """With `replay_only`, calls that the log lacks are counted and not made."""
    async with AsyncExitStack() as exits:
        launchers = Launchers(engine, serving, logs.resolve(), exits)
        session = Session(db, launchers, serving, progress, replay_only)
        try:
            yield session
        finally:
            await session.pool.close()


async def _while_ticking(work: Coroutine[Any, Any, object], tick: Callable[[], None]) -> None:
    task = asyncio.create_task(work)

    async def keep_time() -> None:
        while not task.done():
            tick()
            await asyncio.wait([task], timeout=_TICK_SECONDS)
        tick()

    async def finish() -> None:
        await task

    await together(finish(), keep_time())


def _taker(jobs: Iterable[Job]) -> Callable[[], Awaitable[Job | None]]:
    remaining = iter(jobs)

    async def take() -> Job | None:
        return next(remaining, None)

    return take
