"""Choosing how each model is served, and finding mistakes before any is loaded."""

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from debate.config import Serving
from debate.config.model import EngineName
from debate.errors import DebateError
from debate.serving.blocking import in_thread, together
from debate.serving.engine import EngineDeadError, Launcher
from debate.serving.gpus import count_gpus
from debate.serving.identity import Identified
from debate.serving.remote import UrlLauncher
from debate.serving.vllm.command import find_vllm
from debate.serving.vllm.launcher import VllmLauncher
from debate.serving.weights import bytes_to_fetch, fetch, hub_cache

_CONTEXT_STEP = 1024


@dataclass(frozen=True)
class Need:
    """The context that some work asks of a model, in tokens."""

    model: Identified
    least: int
    """A shorter context is refused."""
    ample: int
    """What a server of ours is started with, if the model has that much."""


class Launchers:
    def __init__(self, engine: EngineName, serving: Serving, logs: Path) -> None:
        self._engine = engine
        self._serving = serving
        self._logs = logs
        self._remote: dict[str, UrlLauncher] = {}
        self._contexts: dict[str, int] = {}

    def engine_for(self, model: Identified) -> str:
        if model.weights is None:
            return "url"
        asked = model.entry.engine or self._engine
        return self._best_engine if asked == "auto" else asked

    async def check(self, needs: Iterable[Need]) -> None:
        """Raises one DebateError that lists every mistake found."""
        needs = list(needs)
        problems = [found for found in await together(*map(self._problem, needs)) if found]
        if problems:
            raise DebateError("\n".join(dict.fromkeys(problems)))
        _check_disk(need.model for need in needs)

    async def create(self, model: Identified) -> Launcher:
        if (weights := model.weights) is None:
            return self._url_launcher(model)
        try:
            folder = await in_thread(lambda: fetch(model.entry, weights))
        except DebateError as error:
            raise EngineDeadError(str(error)) from None
        if self.engine_for(model) == "transformers":
            from debate.serving.embedded.launcher import EmbeddedLauncher

            return EmbeddedLauncher(folder, model.entry)
        log = self._logs / f"vllm-{re.sub(r'[^A-Za-z0-9._-]', '_', model.entry.name)}.log"
        context = self._contexts[model.server]
        return VllmLauncher(
            self._vllm, model, folder, context=context, serving=self._serving, log=log
        )

    async def _problem(self, need: Need) -> str | None:
        try:
            context = await self._context(need.model)
        except DebateError as error:
            return str(error)
        if context is not None and context < need.least:
            return (
                f"{need.model.entry.name}: its context of {context:,} tokens is too short; this "
                f"work needs about {need.least:,}. Shorten the speeches or its `thinking` budget."
            )
        ample = -(-need.ample // _CONTEXT_STEP) * _CONTEXT_STEP
        earlier = self._contexts.get(need.model.server, 0)
        self._contexts[need.model.server] = max(earlier, min(ample, context or ample))
        return None

    async def _context(self, model: Identified) -> int | None:
        if model.weights is None:
            return await self._url_launcher(model).check()
        if self.engine_for(model) == "vllm":
            _ = self._vllm
            if isinstance(limit := model.vllm.get("max_model_len"), int) and limit > 0:
                return limit
        elif ignored := model.behaviour.keys() & model.vllm.keys():
            raise DebateError(
                f"{model.entry.name}: vllm.{min(ignored)} changes the model, but it would run on "
                "transformers, which ignores that. Set `engine: vllm`, or remove the option."
            )
        return model.weights["context"]

    def _url_launcher(self, model: Identified) -> UrlLauncher:
        return self._remote.setdefault(model.server, UrlLauncher(model.entry, self._serving))

    @cached_property
    def _best_engine(self) -> str:
        # Naming an executable is how a build for other hardware is chosen.
        found = find_vllm()
        return "vllm" if found and (count_gpus() or "DEBATE_VLLM" in os.environ) else "transformers"

    @cached_property
    def _vllm(self) -> str:
        if found := find_vllm():
            return found
        raise DebateError(
            "vLLM is not installed. In the checkout, run: pip install -e '.[vllm]'. "
            "Or set DEBATE_VLLM to the vllm executable of another environment."
        )


def _check_disk(models: Iterable[Identified]) -> None:
    downloads = {
        (model.entry.model, model.revision): bytes_to_fetch(model.entry, model.weights)
        for model in models
        if model.weights
    }
    if needed := sum(downloads.values()):
        cache = hub_cache()
        free = shutil.disk_usage(next(p for p in (cache, *cache.parents) if p.exists())).free
        if needed > free:
            raise DebateError(
                f"The weights still to download take {needed / 1e9:,.1f} GB, but {cache} has "
                f"{free / 1e9:,.1f} GB free. Make room, or set HF_HOME to a larger disk."
            )
