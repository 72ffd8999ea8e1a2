"""Crossing between blocking and async code."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

Result = TypeVar("Result")


def run_to_end(work: Coroutine[Any, Any, Result]) -> Result:
    """`asyncio.run` on a thread of its own, so that it also works inside a notebook's loop.

    On Ctrl-C the work is cancelled, and has cleaned up by the time the interrupt goes on.
    """
    started: Future[asyncio.Task[Any] | None] = Future()

    async def announced() -> Result:
        started.set_result(asyncio.current_task())
        return await work

    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(asyncio.run, announced())
        try:
            # Polars' signal handler keeps Ctrl-C from interrupting a wait that has no timeout.
            while not wait([done], timeout=0.1).done:
                pass
            return done.result()
        finally:
            if not done.done() and (task := started.result()):
                task.get_loop().call_soon_threadsafe(task.cancel)


async def in_thread(call: Callable[[], Result]) -> Result:
    """Unlike `asyncio.to_thread`, this does not make Ctrl-C wait for a long download."""
    outcome: Future[Result] = Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(outcome)


async def together(*work: Coroutine[Any, Any, Result]) -> list[Result]:
    """A task group that raises its first error as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
    return [task.result() for task in tasks]
