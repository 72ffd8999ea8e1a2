import asyncio
import itertools
import time

import pytest
from aiohttp import web

from debate import DebateError
from debate.serving.engine import RejectedError, RetryableError
from debate.serving.http import HttpEngine
from debate.serving.messages import Request, user
from tests.standin import Said, StandIn, failure, is_speech

REQUEST = Request(messages=(user("Hello"),), max_tokens=10)


@pytest.fixture
async def engine(server):
    engine = HttpEngine(server.url, "m", key=None, timeout=0.5)
    yield engine
    await engine.close()


def event_stream(text):
    return web.Response(text=text, content_type="text/event-stream")


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (lambda: failure(429), RetryableError),
        (lambda: failure(503), RetryableError),
        (lambda: "drop", RetryableError),
        (lambda: asyncio.sleep(5), RetryableError),
        (lambda: web.Response(text="<html>"), RetryableError),
        (lambda: web.json_response({"choices": []}), RetryableError),
        (
            lambda: event_stream('data: {"choices": [{"delta": {"content": "Ha"}}]}\n\n'),
            RetryableError,
        ),
        (lambda: failure(400, "This model's maximum context length is 9"), RejectedError),
    ],
)
async def test_failures_are_typed(server, engine, answer, error):
    server.script = lambda _: answer()
    with pytest.raises(error):
        await engine.generate(REQUEST)


async def test_deltas_add_up_to_the_reply(server, engine):
    server.script, server.word_delay = lambda _: Said("One two \ud83d three"), 0.001
    deltas = []
    reply = await engine.generate(REQUEST, deltas.append)
    assert (len(deltas), "".join(deltas), reply.text) == (4, reply.text, "One two \ufffd three")
    assert reply.usage.prompt_tokens == 1


@pytest.mark.parametrize("field", ["logprobs", "response_format"])
def test_a_server_without_a_feature_still_judges(server, league, field):
    server.script = lambda body: (
        failure(400, f"{field} is not supported") if field in body else None
    )
    assert league.play(server.config(count=1)).problems == []
    assert league.standings()["contests"] == 6


def test_retry_after_holds_back_every_call(server, league):
    times = []

    def limit_once(_):
        times.append(time.monotonic())
        return failure(429, **{"Retry-After": "0.4"}) if len(times) == 1 else None

    server.script = limit_once
    twins = [server.entry("m", name=name, concurrency=1) for name in "ab"]
    assert league.play(server.config(twins, count=1)).problems == []
    assert times[1] - times[0] >= 0.4


def test_the_key_is_sent_and_never_kept_or_shown(server, league, monkeypatch):
    config = server.config(judges=[server.entry("judge", api_key_env="JUDGE_KEY")], count=1)
    with pytest.raises(DebateError, match="JUDGE_KEY is not set"):
        league.play(config)
    monkeypatch.setenv("JUDGE_KEY", "hunter2")
    server.script = lambda body: None if is_speech(body) else failure(401, "hunter2 is wrong")
    [problem] = league.play(config).problems
    assert "refused the key" in problem and "hunter2" not in problem
    assert set(server.headers) == {None, "Bearer hunter2"}
    assert not any(b"hunter2" in path.read_bytes() for path in league.folder.iterdir())


def test_several_urls_share_the_work_and_cover_for_each_other(server, league):
    with StandIn(delay=0.002) as second:
        answered = itertools.count()
        second.script = lambda _: failure(503) if next(answered) >= 20 else None
        server.delay = 0.002
        judge = {"model": "judge", "url": [server.url, second.url], "concurrency": 4}
        assert league.play(server.config(judges=[judge], count=10)).problems == []
    assert len(second.requests) > 20
    assert sum(not is_speech(body) for body in server.requests) == 120 - 20


@pytest.mark.parametrize("which", [0, 5])
def test_an_error_that_echoes_the_request_changes_no_later_call(server, league, which):
    prompts = []

    def refuse_one_prompt(body):
        if not is_speech(body) and body["messages"] not in prompts:
            prompts.append(body["messages"])
        refused = prompts[which:] and body["messages"] == prompts[which]
        return failure(400, f"cannot take {list(body)}") if refused else None

    server.script = refuse_one_prompt
    assert league.play(
        server.config(judges=[server.entry("judge", concurrency=1)], count=1)
    ).problems
    assert league.table("judgements").drop_nulls("score")["con_first_log_odds"].count() == 5
