"""The log: answers a call from the run folder if it can, and otherwise stores the pool's reply."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from debate.serving.identity import Identified
from debate.serving.messages import Reply, Request
from debate.store.calls import Calls
from debate.store.cost import Cost
from debate.text.digest import digest

Generate = Callable[[Identified, Request], Awaitable[Reply]]
Draw = tuple[str | int, ...]
"""Names an occasion, so that equal requests on different occasions get separate samples."""


class Log:
    def __init__(self, calls: Calls, generate: Generate) -> None:
        self._calls = calls
        self._generate = generate
        self._in_flight: dict[str, asyncio.Event] = {}
        self.new_calls = 0
        self.new_tokens: Counter[str] = Counter()
        """Generated since the log was opened, by server."""

    async def reply(self, model: Identified, request: Request, draw: Draw) -> tuple[Reply, bool]:
        """The reply, and whether it was made just now."""
        key = digest(model.fingerprint, request.model_dump(exclude_defaults=True), draw)
        while key in self._in_flight:
            await self._in_flight[key].wait()
        if (stored := self._calls.get(key)) is not None:
            return Reply.model_validate_json(stored), False

        self._in_flight[key] = asyncio.Event()
        try:
            reply = await self._generate(
                model, request.model_copy(update={"seed": int(key[:8], 16)})
            )
            self._calls.add(key, reply.model_dump_json(exclude_defaults=True))
        finally:
            self._in_flight.pop(key).set()
        self.new_calls += 1
        self.new_tokens[model.server] += reply.usage.completion_tokens
        return reply, True


@dataclass
class Caller:
    """One model on one occasion. It adds up what the occasion costs, stored calls included."""

    log: Log
    model: Identified
    draw: Draw
    cost: Cost = field(default_factory=Cost)
    new_calls: int = 0

    async def ask(self, request: Request, *attempt: str | int) -> Reply:
        reply, is_new = await self.log.reply(self.model, request, (*self.draw, *attempt))
        self.new_calls += is_new
        self.cost.calls += 1
        self.cost.prompt_tokens += reply.usage.prompt_tokens
        self.cost.completion_tokens += reply.usage.completion_tokens
        self.cost.cached_tokens += reply.usage.cached_tokens
        return reply
