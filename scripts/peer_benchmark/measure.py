"""What one pass of an arm cost."""

import time
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scripts.peer_benchmark.servers import clear_caches, counters


class Stopwatch:
    def __init__(self) -> None:
        self.started, self._cpu = time.perf_counter(), time.process_time()

    def read(self) -> tuple[float, float]:
        return time.perf_counter() - self.started, time.process_time() - self._cpu


class Done(NamedTuple):
    """As the client saw it."""

    debates: float
    calls: int
    seconds: float
    cpu: float
    speeches: int = 0
    speaking: float = 0.0
    """Seconds until the last speech ended."""


@dataclass(frozen=True)
class Cost:
    """For one debate. Tokens are the servers' counts, so those that nobody read are included."""

    seconds: float
    calls: float
    cpu: float
    read: float
    cached: float
    written: float
    speeches: float
    speaking: float

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )


async def measure(urls: Sequence[str], arm: Awaitable[Done]) -> Cost:
    clear_caches(urls)
    before = counters(urls)
    done = await arm
    # This also waits for the servers to drop what the arm hung up on.
    clear_caches(urls)
    used = counters(urls) - before
    tokens = (used[name] for name in ("prompt_tokens", "prefix_cache_hits", "generation_tokens"))
    totals = (done.seconds, done.calls, done.cpu, *tokens, done.speeches, done.speaking)
    return Cost(*(total / done.debates for total in totals))
