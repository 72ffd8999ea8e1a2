"""Models at a URL, which someone else starts and stops."""

import os

from debate.config import Model, Serving
from debate.errors import DebateError, suggest
from debate.serving.engine import CallError
from debate.serving.http import HttpEngine


class UrlLauncher:
    def __init__(self, model: Model, url: str, serving: Serving) -> None:
        self._url = url
        self._model = model
        self._serving = serving
        self._engine: HttpEngine | None = None
        self._is_vllm = False

    async def check(self) -> int | None:
        """Refuses a dead URL, a bad key or an unknown model. Returns the context, if told it."""
        model = self._model
        engine = self._connect()
        try:
            listed = {str(entry["id"]): entry for entry in await engine.models()}
        except CallError as error:
            raise DebateError(f"{model.name}: cannot use {self._url}: {error}.") from None
        finally:
            await engine.close()
        entry = listed.get(model.model) or listed.get(f"{model.model}:latest") or {}
        self._is_vllm = any(entry.get("owned_by") == "vllm" for entry in listed.values())
        # llama.cpp answers to any name, whatever it lists.
        answers_to_any = any(entry.get("owned_by") == "llamacpp" for entry in listed.values())
        if listed and not entry and not answers_to_any:
            raise DebateError(
                f"{model.name}: the server at {self._url} has no model {model.model!r}. "
                + suggest(model.model, list(listed)[:50])
            )
        context = entry.get("max_model_len")
        return context if isinstance(context, int) else None

    async def start(self) -> HttpEngine:
        self._engine = self._connect()
        self._engine.is_vllm = self._is_vllm
        return self._engine

    async def stop(self, *, sleep: bool = False) -> None:
        if self._engine:
            await self._engine.close()

    def _connect(self) -> HttpEngine:
        model, timeout = self._model, self._serving.timeout
        return HttpEngine(self._url, model.model, key=self._key(), timeout=timeout)

    def _key(self) -> str | None:
        if (variable := self._model.api_key_env) is None:
            return None
        key = os.environ.get(variable, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            state = "does not hold a usable key" if key else "is not set"
            raise DebateError(f"{self._model.name}: the environment variable {variable} {state}.")
        return key
