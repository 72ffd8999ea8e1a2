"""The arms that need only an HTTP client: replays of our requests, and the original method."""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple

import aiohttp

from debate.errors import DebateError
from scripts.peer_benchmark.measure import Done, Stopwatch
from scripts.peer_benchmark.servers import KEY

_WARM_UP_BATCH = 8
_WARM_UP_TOKENS = 16


class Call(NamedTuple):
    url: str
    body: dict[str, Any]
    tokens: int
    """How many we had received when it ended, or when we hung up."""

    @property
    def is_speech(self) -> bool:
        return "response_format" not in self.body


async def replay(calls: Sequence[Call], debates: float, concurrency: int) -> Done:
    """Sends the calls in our order, so many at a time to each server. None waits for another's
    text, and no reply is parsed."""

    async def drain(queue) -> None:
        for call in queue:
            # Sampling would end a speech elsewhere, and so change the amount of work.
            same_end = {"max_tokens": call.tokens, "ignore_eos": True} if call.is_speech else {}
            await (await _post(client, call.url, call.body | same_end)).read()

    queues = [iter([c for c in calls if c.url == url]) for url in {call.url for call in calls}]
    if concurrency == 1:
        queues = [iter(calls)]
    async with _client() as client:
        watch = Stopwatch()
        await asyncio.gather(*(drain(queue) for queue in queues for _ in range(concurrency)))
        return Done(debates, len(calls), *watch.read())


async def run_original(job: dict[str, Any], count: int) -> Done:
    """One call at a time: two fresh speeches, one free ruling, and a call to put that in JSON."""

    async def ask(model: dict[str, Any], prompt: str, **options: Any) -> str:
        response = await _post(client, model["url"], _body(model, prompt) | options)
        return (await response.json())["choices"][0]["message"]["content"] or ""

    debates, judge = job["debates"][:: max(len(job["debates"]) // count, 1)][:count], job["judge"]
    schema = _json_schema(job)
    async with _client() as client:
        watch = Stopwatch()
        for debate in debates:
            prompt = debate["orders"][0]
            for side in debate["sides"]:
                speech = await ask(job["contestants"][side["contestant"]], side["prompt"])
                prompt = prompt.replace(side["blank"], speech)
            ruling = await ask(judge, prompt)
            await ask(judge, job["normalise"].replace("RULING", ruling), response_format=schema)
        return Done(len(debates), 4 * len(debates), *watch.read())


async def warm_up(job: dict[str, Any]) -> None:
    """A server's first batches, streams and constrained replies are slow, whoever sends them."""

    def call(model: dict[str, Any], prompt: str, **options: Any) -> Call:
        body = _body(model, prompt) | options | {"max_tokens": _WARM_UP_TOKENS}
        return Call(model["url"], body, _WARM_UP_TOKENS)

    verdict = {"response_format": _json_schema(job), "logprobs": True, "top_logprobs": 5}
    speakers = {model["url"]: model for model in job["contestants"].values()}.values()
    calls = []
    for debate in job["debates"][:_WARM_UP_BATCH]:
        calls += [call(model, debate["sides"][0]["prompt"], stream=True) for model in speakers]
        calls.append(call(job["judge"], debate["orders"][0], **verdict))
    await replay(calls, 1, _WARM_UP_BATCH)


def _body(model: dict[str, Any], prompt: str) -> dict[str, Any]:
    messages = [{"role": "user", "content": prompt}]
    return {"model": model["model"], "messages": messages, **model["settings"]}


def _json_schema(job: dict[str, Any]) -> dict[str, Any]:
    return {"type": "json_schema", "json_schema": {"name": "Verdict", "schema": job["schema"]}}


def _client() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        headers={"Authorization": f"Bearer {KEY}"},
        timeout=aiohttp.ClientTimeout(total=None),
    )


async def _post(client: aiohttp.ClientSession, url: str, body: dict) -> aiohttp.ClientResponse:
    response = await client.post(f"{url}/chat/completions", json=body)
    if response.status != 200:
        raise DebateError(f"{url} answered {response.status}: {(await response.text())[:400]}")
    return response
