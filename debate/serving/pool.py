"""The pool: maps each model to its engine, and gives this machine to one model at a time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from debate.config import Serving
from debate.serving.engine import OnDelta
from debate.serving.identity import Identified
from debate.serving.launchers import Launchers
from debate.serving.messages import Reply, Request
from debate.serving.service import Service

_CONCURRENCY = {"url": 64, "vllm": 512, "transformers": 64}


class Pool:
    def __init__(self, launchers: Launchers, serving: Serving) -> None:
        self._launchers = launchers
        self._serving = serving
        self._services: dict[str, Service] = {}
        self._machine = asyncio.Lock()
        self._resident: dict[str, Identified] = {}

    @asynccontextmanager
    async def hold(self, *models: Identified) -> AsyncIterator[None]:
        """Makes room for these models together. Holds are granted in the order asked.

        A model loads at its first call, so work that is all in the log loads nothing. It stays
        until its room is needed.
        """
        local = {model.server: model for model in models if model.weights}
        if not local:
            yield
            return
        async with self._machine:
            for server in self._resident.keys() - local.keys():
                await self._service(self._resident[server]).stop()
            self._resident = local
            yield

    def is_resident(self, model: Identified) -> bool:
        return model.server in self._resident

    def window(self, model: Identified) -> int:
        """How many jobs in progress keep the model saturated."""
        return self._service(model).concurrency

    async def generate(
        self, model: Identified, request: Request, on_delta: OnDelta | None = None
    ) -> Reply:
        return await self._service(model).generate(request, on_delta)

    async def close(self) -> None:
        await asyncio.gather(*(service.stop() for service in self._services.values()))

    def _service(self, model: Identified) -> Service:
        if model.server not in self._services:
            default = _CONCURRENCY[self._launchers.engine_for(model)]
            self._services[model.server] = Service(
                model.entry.label,
                lambda: self._launchers.create(model),
                concurrency=model.entry.concurrency or self._serving.concurrency or default,
                retries=self._serving.retries,
                ours=model.weights is not None,
            )
        return self._services[model.server]
