"""Whole tournaments on real models, on each of the three engines."""

import asyncio
import os
from pathlib import Path

import pytest

import debate
from debate.config import Serving, parse_model
from debate.serving.launch import Launch
from debate.serving.vllm import launcher as vllm_launcher
from debate.serving.weights import describe_weights, fetch
from debate.store.database import rehearsing
from debate.store.pins import Pins
from debate.store.results import open_results

SMALL, LARGER = "HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct"
UTDS = Path(__file__).parents[3] / "shared" / "data" / "motions" / "utds.csv"

pytestmark = pytest.mark.model


@pytest.fixture
def real_vllm(monkeypatch):
    if not (executable := os.environ.get("DEBATE_TEST_VLLM")):
        pytest.skip("set DEBATE_TEST_VLLM to a vllm executable; scripts/install-cpu-vllm gives one")
    monkeypatch.setenv("DEBATE_VLLM", executable)


def play(folder, contestants, judge, **settings):
    config = {
        "motions": {"source": str(UTDS) if UTDS.exists() else "builtin", "count": 1},
        "format": {"words": [30, 60]},
        "judging": {"max_tokens": 32},
        "contestants": contestants,
        "judges": [judge],
        **settings,
    }
    outcome = debate.run(config, folder)
    assert (outcome.problems, outcome.standings.contests) == ([], 2)
    with open_results(folder) as results:
        speeches, judgements = results.speeches(), results.judgements(cost=True)
    assert speeches["words"].is_between(1, 60).all()
    assert (speeches["prompt_tokens"] > 0).all()
    for order in ("pro_first", "con_first"):
        log_odds, winners = judgements[f"{order}_log_odds"], judgements[f"{order}_winner"]
        assert log_odds.null_count() == 0
        assert log_odds.abs().max() < 10
        assert ((log_odds == 0) | ((log_odds > 0) == (winners == "A"))).all()
    assert debate.run(config, folder).calls == 0


def test_the_embedded_engine(tmp_path):
    turns = [{"name": "opening", "words": [15, 30]}, {"name": "reply", "words": [15, 30]}]
    contestants = [SMALL, {"name": "teller", "model": SMALL, "technique": "storytelling"}]
    play(
        tmp_path, contestants, {"model": SMALL, "thinking": 16}, engine="transformers", format=turns
    )


@pytest.mark.vllm
def test_vllm_servers_that_we_start(real_vllm, tmp_path):
    play(tmp_path, [SMALL, LARGER], LARGER, engine="vllm")


@pytest.mark.vllm
async def test_a_server_at_a_url(real_vllm, tmp_path, monkeypatch):
    port = vllm_launcher._free_port()
    monkeypatch.setattr(vllm_launcher, "_free_port", lambda: port)
    monkeypatch.setattr("secrets.token_urlsafe", lambda: "test-key")
    monkeypatch.setenv("TEST_KEY", "test-key")
    entry = parse_model(SMALL)
    with rehearsing(None) as db:
        weights = describe_weights(entry, Pins(db, "weights"))
    launch = Launch(entry, weights, "vllm", 2048, {}, Serving(), tmp_path)
    launcher = vllm_launcher.VllmLauncher(launch, fetch(entry, weights), {})
    try:
        await launcher.start()
        served = {"model": "model", "url": f"http://127.0.0.1:{port}/v1", "api_key_env": "TEST_KEY"}
        contestants = [{"name": name, **served} for name in "ab"]
        await asyncio.to_thread(play, tmp_path / "run", contestants, served | {"thinking": 16})
    finally:
        await launcher.stop()
