"""An OpenAI-compatible server with planted answers, for faults and known results.

A speech states its own quality, and the judge's log-odds are the gap in quality plus its biases.
Every answer is a function of the request alone.
"""

import asyncio
import json
import math
import random
import re
import threading
from dataclasses import dataclass, field

from aiohttp import web

QUALITY = re.compile(r"quality (-?\d+\.\d+)")


@dataclass
class Said:
    """A reply that a test dictates."""

    text: str | None
    finish: str = "stop"
    reasoning: str | None = None
    log_odds: float | None = None


@dataclass
class StandIn:
    strengths: dict = field(default_factory=dict)
    position_bias: float = 0.0
    side_bias: float = 0.0
    noise: float = 0.5
    words: int = 200
    delay: float = 0.0
    models: list | None = None
    """What /models lists; with None there is no such route."""
    script: object = None
    """Called with each body. It may return a Said, a web.Response, or None for the usual."""
    requests: list = field(default_factory=list)
    headers: list = field(default_factory=list)
    words_sent: int = 0
    word_delay: float = 0.0
    in_flight: int = 0
    most_in_flight: int = 0
    url: str = ""

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(self.app(), shutdown_timeout=0.1, handler_cancellation=True)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        if self._loop.is_closed():
            return
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def app(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_get("/v1/models", self._list)
        app.router.add_get("/health", self._health)
        return app

    def entry(self, model, **settings):
        return {"model": model, "url": self.url, **settings}

    def config(self, contestants=("ada", "bo", "cy"), judges=("judge",), count=5, **settings):
        def entries(models):
            return [self.entry(model) if isinstance(model, str) else model for model in models]

        return {
            "motions": {"source": "builtin", "count": count},
            "contestants": entries(contestants),
            "judges": entries(judges),
            **settings,
        }

    def take(self):
        """The requests since the last look."""
        taken, self.requests = self.requests, []
        return taken

    def usual(self, body):
        prompt = body["messages"][0]["content"]
        rng = random.Random(json.dumps([body["model"], body["messages"], body["temperature"]]))
        if is_speech(body):
            quality = self.strengths.get(body["model"], 0) + rng.gauss(0, self.noise)
            return Said(f"My quality {quality:.4f} is plain. " + prose(self.words - 5, rng))
        a, b = ([float(q) for q in QUALITY.findall(part)] for part in prompt.split('id="B"'))
        side = 1 if 'id="A" side="for"' in prompt else -1
        log_odds = sum(a) - sum(b) + self.position_bias + side * self.side_bias
        verdict = {"winner": "A" if log_odds > 0 else "B", "reasons": "It was the clearer case."}
        return Said(json.dumps(verdict), log_odds=log_odds)

    async def _health(self, _):
        return web.Response()

    async def _list(self, _):
        if self.models is None:
            raise web.HTTPNotFound
        listed = [{"id": m} if isinstance(m, str) else m for m in self.models]
        return web.json_response({"data": listed})

    async def _complete(self, request):
        body = await request.json()
        self.requests.append(body)
        self.headers.append(request.headers.get("Authorization"))
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(self.delay)
            said = self.script(body) if self.script else None
            if asyncio.iscoroutine(said):
                said = await said
            if said == "drop":
                request.transport.abort()
                return web.Response()
            if isinstance(said, web.StreamResponse):
                return said
            return await self._send(request, body, said or self.usual(body))
        finally:
            self.in_flight -= 1

    async def _send(self, request, body, said):
        text = said.text
        for stop in body.get("stop", ()):
            text = text and text.split(stop)[0]
        read = sum(len(message["content"].split()) for message in body["messages"])
        usage = {"prompt_tokens": read, "completion_tokens": len((text or "").split())}
        if not body.get("stream"):
            choice = {
                "message": {"content": text, "reasoning": said.reasoning},
                "finish_reason": said.finish,
                "logprobs": logprobs(said.log_odds) if body.get("logprobs") else None,
            }
            return web.json_response({"choices": [choice], "usage": usage})

        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)

        async def send(**chunk):
            await response.write(f"data: {json.dumps(chunk)}\n\n".encode())

        await send(choices=[{"delta": {"reasoning": said.reasoning}}])
        for piece in re.findall(r"\s*\S+", text or "") if self.word_delay else [text]:
            await send(choices=[{"delta": {"content": piece}}])
            self.words_sent += len((piece or "").split())
            await asyncio.sleep(self.word_delay)
        await send(choices=[{"delta": {}, "finish_reason": said.finish}])
        await send(choices=[], usage=usage)
        await response.write(b"data: [DONE]\n\n")
        return response


def is_speech(body):
    return body["messages"][0]["content"].startswith("You are a speaker")


def prose(words, rng=None):
    """Sentences of ten words, no two alike."""
    rng = rng or random.Random(words)
    return " ".join(
        f"w{rng.randrange(10**4)}" + "." * (i % 10 == 9 or i == words - 1) for i in range(words)
    )


def logprobs(log_odds):
    if log_odds is None:
        return None
    a, b = (-math.log1p(math.exp(-sign * log_odds)) for sign in (1, -1))
    top = [{"token": "A", "logprob": a}, {"token": "B", "logprob": b}]
    opening = [{"token": t, "logprob": 0, "top_logprobs": []} for t in ('{"', "winner", '":', ' "')]
    return {"content": [*opening, {**top[log_odds <= 0], "top_logprobs": top}]}


def failure(status, message="no", **headers):
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)
