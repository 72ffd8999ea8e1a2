"""Choosing how each model is served, and finding mistakes before any is loaded."""

import shutil
from collections.abc import Iterable
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from debate.config import Serving
from debate.config.model import EngineName
from debate.errors import DebateError
from debate.serving.blocking import together
from debate.serving.cluster import ray_nodes
from debate.serving.identity import Identified
from debate.serving.launch import Launch
from debate.serving.local import LocalNode, Node
from debate.serving.placement.board import Board
from debate.serving.placement.cards import LOCAL, Host
from debate.serving.placement.footprint import Footprint, size_model
from debate.serving.placement.packing import Packer
from debate.serving.remote import UrlLauncher
from debate.serving.weights import Weights, bytes_to_fetch, hub_cache, weight_bytes

_CONTEXT_STEP = 1024
_TOKENS_PER_JOB = 300


@dataclass(frozen=True)
class Need:
    """The context that some work asks of a model, in tokens."""

    model: Identified
    least: int
    """A shorter context is refused."""
    ample: int
    """What a server of ours is started with, if the model has that much."""


class Launchers:
    def __init__(
        self, engine: EngineName, serving: Serving, logs: Path, exits: AsyncExitStack
    ) -> None:
        self._engine = engine
        self._serving = serving
        self._logs = logs
        self._exits = exits
        self._remote: dict[str, list[UrlLauncher]] = {}
        self.nodes: dict[str, Node] = {}
        self.hosts: dict[str, Host] = {}
        self.launches: dict[str, Launch] = {}
        """By server, for each checked model that we serve ourselves."""
        self.board = Board([], {})

    def engine_for(self, model: Identified) -> str:
        """ "auto" stays undecided for a model that has no work, and so was never checked."""
        if model.weights is None:
            return "url"
        asked = model.entry.engine or self._engine
        if asked != "auto" or not self.hosts:
            return asked
        return "vllm" if all(host.prefers_vllm for host in self.hosts.values()) else "transformers"

    def urls(self, model: Identified) -> list[UrlLauncher]:
        launchers = [UrlLauncher(model.entry, url, self._serving) for url in model.entry.urls]
        return self._remote.setdefault(model.server, launchers)

    async def check(self, needs: Iterable[Need]) -> None:
        """Raises one DebateError that lists every mistake found."""
        needs = list(needs)
        if any(need.model.weights for need in needs) and not self.hosts:
            await self._find_machines()
        problems = await together(*map(self._problem, needs))
        problems += map(Packer(self.board.cards).refusal, self.board.footprints.values())
        if any(problems):
            raise DebateError("\n".join(dict.fromkeys(filter(None, problems))))
        if LOCAL in self.nodes:
            _check_disk(self.launches.values())

    async def _find_machines(self) -> None:
        if cluster := self._serving.cluster:
            self.nodes = await self._exits.enter_async_context(ray_nodes(cluster))
        else:
            self.nodes = {LOCAL: LocalNode()}
        hosts = await together(*(node.describe() for node in self.nodes.values()))
        self.hosts = dict(zip(self.nodes, hosts, strict=True))
        self.board.cards = [card for host in hosts for card in host.cards]

    async def _problem(self, need: Need) -> str | None:
        try:
            if need.model.weights is None:
                contexts = await together(*(url.check() for url in self.urls(need.model)))
                context = min(filter(None, contexts), default=None)
            else:
                context = self._prepare(need, need.model.weights)
        except DebateError as error:
            return str(error)
        if context is None or context >= need.least:
            return None
        return (
            f"{need.model.entry.name}: its context of {context:,} tokens is too short; this work "
            f"needs about {need.least:,}. Shorten the speeches or its `thinking` budget."
        )

    def _prepare(self, need: Need, weights: Weights) -> int:
        """Plans a server that meets this need and the earlier ones. Returns its context."""
        model, entry = need.model, need.model.entry
        on_vllm = self.engine_for(model) == "vllm"
        if on_vllm and not all(host.vllm for host in self.hosts.values()):
            raise DebateError(
                "vLLM is not installed. In the checkout, run: pip install -e '.[vllm]'. "
                "Or set DEBATE_VLLM to the vllm executable of another environment."
            )
        vllm_only = [f"vllm.{key}" for key in model.behaviour if key in model.vllm]
        vllm_only += [key for key in ("adapter", "gpus") if getattr(entry, key)]
        if vllm_only and not on_vllm:
            raise DebateError(
                f"{entry.name}: `{vllm_only[0]}` needs vLLM, but it would run on transformers. "
                "Set `engine: vllm`, or remove the setting."
            )

        earlier = self.launches.get(model.server)
        ample = max(
            -(-need.ample // _CONTEXT_STEP) * _CONTEXT_STEP, earlier.context if earlier else 0
        )
        context = min(ample, weights["context"] or ample)
        if on_vllm and isinstance(chosen := model.vllm.get("max_model_len"), int) and chosen > 0:
            context = chosen
        adapters = (earlier.adapters if earlier else {}) | model.adapters
        engine: Literal["vllm", "transformers"] = "vllm" if on_vllm else "transformers"
        self.launches[model.server] = Launch(
            entry, weights, engine, context, model.vllm, self._serving, self._logs, adapters
        )
        self.board.footprints[model.server] = _footprint(model, self.launches[model.server])
        return context


def _footprint(model: Identified, launch: Launch) -> Footprint:
    entry, on_vllm = model.entry, launch.engine == "vllm"
    options = {"dtype": entry.dtype, **(launch.options if on_vllm else {})}
    stored = weight_bytes(launch.weights)
    stored += sum(weight_bytes(weights) for _, weights in launch.adapters.values())
    sized = size_model(
        entry.label.rpartition("/")[2], stored, launch.weights["shape"], launch.context, options
    )
    return replace(
        sized,
        whole_host=not on_vllm,
        allowed=entry.gpus,
        most_replicas=entry.replicas,
        effort=1 + (model.thinking or 0) / 2 / _TOKENS_PER_JOB,
    )


def _check_disk(launches: Iterable[Launch]) -> None:
    downloads = {
        (entry.model, weights["revision"]): bytes_to_fetch(entry, weights)
        for launch in launches
        for entry, weights in [(launch.entry, launch.weights), *launch.adapters.values()]
    }
    if needed := sum(downloads.values()):
        cache = hub_cache()
        free = shutil.disk_usage(next(p for p in (cache, *cache.parents) if p.exists())).free
        if needed > free:
            raise DebateError(
                f"The weights still to download take {needed / 1e9:,.1f} GB, but {cache} has "
                f"{free / 1e9:,.1f} GB free. Make room, or set HF_HOME to a larger disk."
            )
