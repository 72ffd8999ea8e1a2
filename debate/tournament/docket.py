"""The debates that wait for one judge, while more are still being written."""

import asyncio
import heapq


class Docket:
    """Hands out debates by motion, so that calls which share a prefix reach the server together."""

    def __init__(self, ready: list[tuple[int, int]], expected: int) -> None:
        self._waiting = sorted(ready)
        self._added = len(ready)
        self._total = len(ready) + expected
        self._open = expected > 0
        self._changed = asyncio.Event()

    def __len__(self) -> int:
        return self._total

    def add(self, motion: int, debate: int) -> None:
        heapq.heappush(self._waiting, (motion, debate))
        self._added += 1
        self._changed.set()

    def close(self) -> None:
        self._open = False
        self._total = self._added
        self._changed.set()

    async def take(self) -> tuple[int, int] | None:
        while self._open and not self._waiting:
            self._changed.clear()
            await self._changed.wait()
        return heapq.heappop(self._waiting) if self._waiting else None
