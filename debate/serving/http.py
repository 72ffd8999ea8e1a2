"""The engine for OpenAI-compatible servers, our own vLLM servers included."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp

from debate.serving.answer import Answer
from debate.serving.completion import Completion
from debate.serving.engine import (
    CallError,
    EngineDeadError,
    OnDelta,
    RejectedError,
    RetryableError,
    TimedOutError,
)
from debate.serving.messages import TOP_LOGPROBS, Reply, Request

logger = logging.getLogger(__name__)

MAX_REPLY_BYTES = 64 * 2**20

# Fields that we can do without, by the word that a server's refusal of them contains.
_OPTIONAL_FIELDS = {
    "logprobs": ("logprobs", "top_logprobs"),
    "response_format": ("response_format",),
    "json_schema": ("response_format",),
    "stream_options": ("stream_options",),
    "continuous_usage_stats": ("stream_options",),
    "chat_template_kwargs": ("chat_template_kwargs",),
}
# Without free whitespace, llguidance allows none at all, and small models then write poorly.
_NATURAL_SPACING = {
    "x-guidance": {"item_separator": ", ", "key_separator": ": ", "whitespace_flexible": False}
}


class HttpEngine:
    def __init__(
        self, url: str, model: str, *, key: str | None, timeout: float, ours: bool = False
    ) -> None:
        """A server of `ours` is given a deep queue, so its calls time out only once it stalls."""
        self._url = url
        self._model = model
        self._key = key
        self._timeout = timeout
        self._refused: set[str] = set()
        self._accepted: set[str] = set()
        self._ours = ours
        self._last_heard = 0.0
        self.is_vllm = ours
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=30),
            read_bufsize=2**20,
        )

    async def close(self) -> None:
        await self._session.close()

    async def models(self) -> list[dict[str, Any]]:
        """What the server says it has. Empty for one that answers, but keeps no list."""
        timeout = aiohttp.ClientTimeout(total=min(self._timeout, 20))
        try:
            async with self._session.get(f"{self._url}/models", timeout=timeout) as response:
                if response.status == 401:
                    raise await self._failure(response)
                listed = (await response.json(content_type=None))["data"]
                return [entry for entry in listed if "id" in entry]
        except (ValueError, KeyError, TypeError):
            return []
        except (aiohttp.ClientError, TimeoutError) as error:
            raise self._connection_failure(error) from None

    async def answers(self, method: str, route: str, patience: float) -> bool:
        """Whether one of vLLM's own routes, such as health, answers 200 in time."""
        url, timeout = self._url.removesuffix("/v1"), aiohttp.ClientTimeout(total=patience)
        try:
            async with self._session.request(method, f"{url}/{route}", timeout=timeout) as response:
                return response.status == 200
        except (aiohttp.ClientError, TimeoutError):
            return False

    async def generate(self, request: Request, on_delta: OnDelta | None = None) -> Reply:
        # Long thinking is streamed from our own servers so that it is not taken for a stall.
        stream = on_delta or request.max_words or (self._ours and request.thinking)
        body = self._body(request, stream=bool(stream))
        dropped: set[str] = set()
        while True:
            try:
                reply = await self._send(body, request, on_delta)
                break
            except RejectedError as error:
                blamed = (
                    set(fields) for word, fields in _OPTIONAL_FIELDS.items() if word in str(error)
                )
                doubtful = body.keys() - self._accepted
                if not (fields := next((fields for fields in blamed if fields & doubtful), None)):
                    raise
                dropped |= fields
                body = {field: value for field, value in body.items() if field not in fields}
        # Only a reply without them shows that these fields were the cause.
        if news := sorted(dropped - self._refused):
            logger.warning(
                "%s refuses %s, so it is asked without.", self._model, " and ".join(news)
            )
            self._refused |= dropped
        self._accepted.update(body)
        return reply

    async def _send(
        self, body: dict[str, Any], request: Request, on_delta: OnDelta | None
    ) -> Reply:
        try:
            async with self._deadline():
                return await self._post(body, request, on_delta)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise self._connection_failure(error) from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            problem = self._without_key(str(error))[:200]
            raise RetryableError(f"the reply is not a chat completion ({problem})") from None

    @asynccontextmanager
    async def _deadline(self) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def expire() -> None:
            nonlocal timer
            if self._ours and (left := self._last_heard + self._timeout - time.monotonic()) > 0:
                timer = loop.call_later(left, expire)
            else:
                deadline.reschedule(0)

        timer = loop.call_later(self._timeout, expire)
        async with asyncio.timeout(None) as deadline:
            try:
                yield
                self._last_heard = time.monotonic()
            finally:
                timer.cancel()

    def _body(self, request: Request, *, stream: bool) -> dict[str, Any]:
        # No seed: it does not make batched sampling repeatable, and it can crash vLLM on a CPU.
        body: dict[str, Any] = {
            "model": request.adapter or self._model,
            "messages": request.chat(),
            "max_tokens": request.allowance,
            "temperature": request.temperature,
            "top_p": request.top_p,
        }
        if request.stop:
            body["stop"] = request.stop
        if request.logprobs:
            body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        if request.json_schema:
            name = request.json_schema.get("title", "Answer")
            spaced = request.json_schema | (_NATURAL_SPACING if self._ours else {})
            schema = {"name": name, "schema": spaced, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.thinking is not None:
            body["chat_template_kwargs"] = {"enable_thinking": request.thinking > 0}
        if stream:
            # A stream that we end early never reaches the closing chunk that has the usage.
            running_usage = {"continuous_usage_stats": True} if self.is_vllm else {}
            body |= {"stream": True, "stream_options": {"include_usage": True, **running_usage}}
        return {field: value for field, value in body.items() if field not in self._refused}

    async def _post(
        self, body: dict[str, Any], request: Request, on_delta: OnDelta | None
    ) -> Reply:
        started = time.monotonic()
        answer = Answer(request)
        completion = Completion(answer, request.logprobs, on_delta)
        async with self._session.post(f"{self._url}/chat/completions", json=body) as response:
            if response.status != 200:
                raise await self._failure(response)
            if response.content_type != "text/event-stream":
                completion.add(json.loads(await response.read()))
                return completion.reply(time.monotonic() - started, default_finish="stop")
            async for line in response.content:
                if line.startswith(b"data:") and (data := line[5:].strip()) != b"[DONE]":
                    completion.add(json.loads(data))
                    self._last_heard = time.monotonic()
                    if answer.has_enough_words() or response.content.total_bytes > MAX_REPLY_BYTES:
                        # Hanging up is what makes the server stop.
                        response.close()
                        return completion.reply(time.monotonic() - started, default_finish="length")
        return completion.reply(time.monotonic() - started, default_finish=None)

    async def _failure(self, response: aiohttp.ClientResponse) -> CallError:
        text = (await response.content.read(20_000)).decode(errors="replace")
        try:
            error = json.loads(text)["error"]
            text = str(error["message"] if isinstance(error, dict) else error)
        except (ValueError, KeyError, TypeError):
            pass
        message = f"HTTP {response.status}: {' '.join(self._without_key(text).split())[:400]}"
        if response.status in (408, 409, 425, 429) or response.status >= 500:
            return RetryableError(message, _seconds(response.headers.get("Retry-After")))
        if response.status == 401:
            return EngineDeadError(f"the server refused the key; see api_key_env ({message})")
        # From a server that has answered before, 403 is about this one request.
        if response.status in (402, 404, 405) or (response.status == 403 and not self._accepted):
            return EngineDeadError(message)
        return RejectedError(message)

    def _connection_failure(self, error: Exception) -> RetryableError:
        if isinstance(error, TimeoutError):
            return TimedOutError()
        return RetryableError(self._without_key(str(error) or type(error).__name__))

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _seconds(retry_after: str | None) -> float | None:
    if retry_after is None:
        return None
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    try:
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError:
        return None
