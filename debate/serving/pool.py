"""The pool: keeps the engines in step with the board, as work comes and goes."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from debate.config import Serving
from debate.serving.engine import EngineDeadError, NodeLostError, OnDelta, OutOfMemoryError
from debate.serving.identity import Identified
from debate.serving.launchers import Launchers, Need
from debate.serving.messages import Reply, Request
from debate.serving.placement.board import Claim
from debate.serving.placement.cards import Card
from debate.serving.placement.packing import Packer, Placement
from debate.serving.replica import Replica
from debate.serving.service import Service

_CONCURRENCY = {"url": 64, "vllm": 512, "transformers": 64}
_UNCHECKED_CONTEXT = 4096


class Pool:
    def __init__(self, launchers: Launchers, serving: Serving) -> None:
        self._launchers = launchers
        self._serving = serving
        self._board = launchers.board
        self._services: dict[str, Service] = {}
        self._replicas: dict[tuple[str, Placement], Replica] = {}
        self._abilities: dict[str, tuple[int, set[str]]] = {}
        self._at_urls: list[Replica] = []
        self._granted: dict[Claim, asyncio.Event] = {}
        self._card_locks: dict[Card, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._evictions: dict[asyncio.Task[None], Placement] = {}
        self._downloads: asyncio.Task[None] | None = None
        self._arranging: asyncio.Handle | None = None

    def expect_back(self, models: Iterable[Identified]) -> None:
        """These will be needed again, so they sleep rather than stop if there is room."""
        servers = {model.server for model in models} & self._board.footprints.keys()
        if self._serving.sleep and servers:
            memory = {node: host.memory for node, host in self._launchers.hosts.items()}
            self._board.allow_sleep(servers, memory)

    @asynccontextmanager
    async def hold(
        self, *models: Identified, jobs_left: Callable[[], int] = int, follows: bool = False
    ) -> AsyncIterator[None]:
        """Waits until these models have room together. `follows` marks work that is fed by other
        work. A model loads at its first call, so work that is all in the log loads nothing."""
        ours = [model for model in models if model.weights]
        if not ours:
            yield
            return
        if unchecked := [m for m in ours if m.server not in self._launchers.launches]:
            await self._launchers.check(Need(model, 0, _UNCHECKED_CONTEXT) for model in unchecked)
        for model in ours:
            self._service(model)
            self._retire_if_outgrown(model.server)
        batch = self.batch(models[0])
        servers = list(dict.fromkeys(model.server for model in ours))
        claim = Claim(servers, lambda: jobs_left() / batch if models[0].weights else 0, follows)
        self._board.claims.append(claim)
        self._granted[claim] = asyncio.Event()
        self._arrange_soon()
        try:
            await self._granted[claim].wait()
            yield
        finally:
            del self._granted[claim]
            if claim in self._board.claims:
                self._board.claims.remove(claim)
            self._arrange_soon()

    def is_resident(self, model: Identified) -> bool:
        return model.server in self._board.awake

    def batch(self, model: Identified) -> int:
        """How many calls fill one of the model's engines."""
        default = _CONCURRENCY.get(self._launchers.engine_for(model), 1)
        return model.entry.concurrency or self._serving.concurrency or default

    def window(self, model: Identified) -> int:
        """How many jobs in progress keep the model saturated, however many replicas it gets."""
        return self.batch(model) * max(1, len(model.entry.urls or self._board.cards))

    async def generate(
        self, model: Identified, request: Request, on_delta: OnDelta | None = None
    ) -> Reply:
        if self._downloads is None and self._board.claims:
            self._downloads = asyncio.create_task(self._download_ahead())
        if model.adapters:
            request = request.model_copy(update={"adapter": next(iter(model.adapters))})
        return await self._service(model).generate(request, on_delta)

    async def close(self) -> None:
        for pending in (self._arranging, self._downloads):
            if pending:
                pending.cancel()
        await asyncio.gather(*self._evictions)

        async def stop(replica: Replica) -> None:
            await replica.drain()
            await replica.launcher.stop()

        await asyncio.gather(*map(stop, [*self._replicas.values(), *self._at_urls]))

    def _service(self, model: Identified) -> Service:
        if model.server not in self._services:
            service = self._services[model.server] = Service(
                model.entry.label,
                concurrency=self.batch(model),
                retries=self._serving.retries,
                on_failure=partial(self._replace, model.server),
            )
            for launcher in self._launchers.urls(model):
                self._at_urls.append(Replica(launcher))
                service.add(self._at_urls[-1])
        return self._services[model.server]

    def _retire_if_outgrown(self, server: str) -> None:
        """Later work may need a longer context, or another adapter, than it was started with."""
        launch = self._launchers.launches[server]
        able = (launch.context, set(launch.adapters))
        if self._abilities.setdefault(server, able) != able:
            self._abilities[server] = able
            self._board.withdraw(lambda tenant, _: tenant == server)
            self._follow_board()

    def _arrange_soon(self) -> None:
        # Holds that are asked for together are placed together, and so can share cards.
        if self._arranging is None:
            self._arranging = asyncio.get_running_loop().call_later(0.01, self._arrange)

    def _arrange(self) -> None:
        self._arranging, board = None, self._board
        for claim in [c for c in board.claims if not c.placed and not board.fits(c)]:
            names = " and ".join(self._services[server].name for server in claim.servers)
            self._services[claim.servers[0]].give_up(f"there is no room for {names}")
            board.claims.remove(claim)
            self._granted[claim].set()
        board.arrange()
        self._follow_board()
        for claim in board.claims:
            if claim.placed:
                self._granted[claim].set()

    def _follow_board(self) -> None:
        board = self._board
        awake = [(server, p) for server, placements in board.awake.items() for p in placements]
        asleep = {(server, p) for server, placements in board.asleep.items() for p in placements}
        for key, replica in list(self._replicas.items()):
            serving = self._services[key[0]].replicas
            if key not in awake and (replica in serving or key not in asleep):
                if replica in serving:
                    serving.remove(replica)
                if key not in asleep:
                    del self._replicas[key]
                self._evict(self._put_away(replica, key[1], sleep=key in asleep), key[1])
        for server, placement in awake:
            if (server, placement) not in self._replicas:
                self._replicas[server, placement] = self._new_replica(server, placement)
            if (replica := self._replicas[server, placement]) not in self._services[
                server
            ].replicas:
                self._services[server].add(replica)

    def _new_replica(self, server: str, placement: Placement) -> Replica:
        may_sleep = self._board.may_sleep(server)
        launch = replace(self._launchers.launches[server], placement=placement, may_sleep=may_sleep)
        launcher = self._launchers.nodes[placement.node].launcher(launch)
        return Replica(launcher, placement, partial(self._turn_to_start, placement))

    def _replace(self, server: str, replica: Replica, error: EngineDeadError) -> bool:
        """Takes a failed replica off the board, and plans around the cause where that can help."""
        board, placement = self._board, replica.placement
        if placement is None:
            return False
        self._arrange_soon()
        if isinstance(error, NodeLostError):
            board.cards = [card for card in board.cards if card.node != placement.node]
            board.withdraw(lambda _, held: held.node == placement.node)
            return bool(board.cards)
        board.withdraw(lambda tenant, held: (tenant, held) == (server, placement))
        model = board.footprints[server]
        if others := len(board.awake.get(server, [])):
            board.footprints[server] = replace(model, most_replicas=others)
            return False
        safer = Packer(board.cards).roomier(model, placement)
        if safer and isinstance(error, OutOfMemoryError):
            board.footprints[server] = safer
            return True
        return False

    def _evict(self, work: Coroutine[Any, Any, None], placement: Placement) -> None:
        task = asyncio.create_task(work)
        self._evictions[task] = placement
        task.add_done_callback(self._evictions.pop)

    async def _put_away(self, replica: Replica, placement: Placement, *, sleep: bool) -> None:
        await replica.drain()
        async with self._cards_locked(placement):
            await replica.launcher.stop(sleep=sleep)

    @asynccontextmanager
    async def _turn_to_start(self, placement: Placement) -> AsyncIterator[None]:
        cards = set(placement.cards)
        if leaving := [task for task, held in self._evictions.items() if cards & set(held.cards)]:
            await asyncio.wait(leaving)
        async with self._cards_locked(placement):
            yield

    @asynccontextmanager
    async def _cards_locked(self, placement: Placement) -> AsyncIterator[None]:
        async with AsyncExitStack() as locks:
            for card in sorted(placement.cards, key=lambda card: card.index):
                await locks.enter_async_context(self._card_locks[card])
            yield

    async def _download_ahead(self) -> None:
        """Fetches the models in their order of use. A failure shows when that model starts."""
        claims = sorted(self._board.claims, key=lambda claim: not claim.placed)
        servers = [
            *(server for claim in claims for server in claim.servers),
            *self._launchers.launches,
        ]
        for server in dict.fromkeys(servers):
            for node in self._launchers.nodes.values():
                with suppress(EngineDeadError):
                    await node.download(self._launchers.launches[server])
