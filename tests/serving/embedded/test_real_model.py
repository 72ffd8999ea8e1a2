import asyncio
import json
from pathlib import Path

import pytest
import pytest_asyncio
from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from debate.text.words import count_words
from tests.serving.embedded.tiny import VERDICT, Plain, ask, serving

pytestmark = [pytest.mark.model, pytest.mark.asyncio(loop_scope="module")]
JUDGING = (
    "Which speech is better? A: Trains cut emissions and link towns. B: I like soup. "
    'Answer in JSON, with "winner" and then "reasons".'
)


@pytest.fixture(scope="module")
def folder():
    wanted = {
        "repo_id": "HuggingFaceTB/SmolLM2-135M-Instruct",
        "allow_patterns": ["config.json", "generation_config.json", "tok*.json", "*.safetensors"],
    }
    try:
        return Path(snapshot_download(**wanted, local_files_only=True))
    except LocalEntryNotFoundError:
        return Path(snapshot_download(**wanted))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def engine(folder):
    async with serving(folder) as started:
        yield started


@pytest.fixture(scope="module")
def plain(folder):
    return Plain(folder)


async def test_batched_answers_equal_plain_generate(engine, plain):
    requests = [ask("What is the capital of France?", 16), ask("Name three fruits.", 10)]
    replies = await asyncio.gather(*map(engine.generate, requests))
    for request, reply in zip(requests, replies, strict=True):
        assert reply.text == "".join(text for text, _ in plain.generate(request)).strip()
    assert "Paris" in replies[0].text
    assert [reply.finish for reply in replies] == ["stop", "length"]


async def test_the_winner_token_holds_the_models_own_odds(engine, plain):
    request = ask(JUDGING, 40, json_schema=VERDICT, logprobs=12, stop=('"reasons"',))
    reply = await engine.generate(request)
    top = next(dict(token.top) for token in reply.logprobs if token.text in ("A", "B"))
    assert top["A"] - top["B"] == pytest.approx(plain.log_odds(request), abs=1e-3)
    assert reply.text in ('{"winner": "A",', '{"winner": "B",')


async def test_a_verdict_is_valid_json(engine):
    short = {**VERDICT["properties"], "reasons": {"type": "string", "maxLength": 60}}
    reply = await engine.generate(ask(JUDGING, 80, json_schema=VERDICT | {"properties": short}))
    assert list(json.loads(reply.text)) == ["winner", "reasons"]
    assert reply.finish == "stop"


async def test_a_speech_stops_one_word_past_its_limit(engine):
    request = ask(
        "Write a long speech for free trains.", 200, max_words=15, temperature=0.5, seed=1
    )
    reply = await engine.generate(request)
    assert (count_words(reply.text), reply.finish) == (16, "length")
