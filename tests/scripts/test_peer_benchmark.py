import json
from dataclasses import dataclass, field

import pytest
from aiohttp import web

from debate import DebateError
from scripts.peer_benchmark.__main__ import main
from scripts.peer_benchmark.measure import Cost
from scripts.peer_benchmark.servers import KEY_VARIABLE
from scripts.peer_benchmark.summary import weighed_ratios
from tests.standin import Said, StandIn, is_speech


@dataclass
class Metered(StandIn):
    """With vLLM's counters and its route to clear the cache."""

    cleared_at: list = field(default_factory=list)

    def app(self):
        app = super().app()
        app.router.add_get("/metrics", self._metrics)
        app.router.add_post("/reset_prefix_cache", self._reset)
        return app

    def usual(self, body):
        normalising = body["messages"][0]["content"].startswith("A judge compared")
        return Said('{"winner": "A", "reasons": ""}') if normalising else super().usual(body)

    async def _metrics(self, _):
        each = {"prompt_tokens": 100, "prefix_cache_hits": 25, "generation_tokens": 10}
        count = len(self.requests)
        lines = [f'vllm:{name}_total{{engine="0"}} {n * count:e}' for name, n in each.items()]
        return web.Response(text="\n".join(lines))

    async def _reset(self, _):
        self.cleared_at.append(len(self.requests))
        return web.json_response({"success": True})


def benchmark(server, folder, models, *options):
    *contestants, judge = (json.dumps(server.entry(name)) for name in [*models, "judge"])
    main(["--contestants", *contestants, "--judge", judge, "--out", str(folder), *options])
    return json.loads((folder / "results.json").read_text())["per_debate"]


@pytest.fixture(autouse=True)
def _restore_the_key(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "")


def test_each_arm_makes_its_own_calls_on_a_cleared_cache(tmp_path, capsys):
    arms = ["default", "no-reasons", "limit", "adaptive", "original", "one-at-a-time"]
    options = ["--motions", "2", "--repeats", "2", "--concurrency", "2", "8", "--serial", "2"]
    with Metered() as server:
        costs = benchmark(server, tmp_path, "abcde", *options, "--arms", *arms)
    calls = {arm: [round(cost["calls"], 6) for cost in passes] for arm, passes in costs.items()}
    assert calls == {arm: [4, 4] if arm == "original" else [3, 3] for arm in arms}
    assert costs["default"][0]["read"] == 300
    assert "Our share of the limit" in capsys.readouterr().out

    cuts = sorted(set(server.cleared_at))
    default, no_reasons, limit = (server.requests[cuts[i] : cuts[i + 1]] for i in range(3))
    assert sum("stop" in body for body in default) == 20
    assert sum("stop" in body for body in no_reasons) == 40
    assert sorted(str(b["messages"]) for b in limit) == sorted(str(b["messages"]) for b in default)
    assert {body["max_tokens"] for body in limit if is_speech(body)} == {server.words}


def test_too_few_motions_for_the_usual_reuse_are_refused(tmp_path):
    with Metered() as server, pytest.raises(DebateError, match="Raise --motions"):
        benchmark(server, tmp_path, "abcde", "--motions", "1", "--arms", "default")


def test_time_to_equal_precision_charges_us_for_reusing_speeches():
    costs = {arm: Cost(seconds, *[1] * 7) for arm, seconds in (("peer", 4), ("default", 2))}
    table = {name: both for name, *both in weighed_ratios(costs, runs=20)}
    logprobs, votes = table["Time to equal precision (5 models), peer over default"]
    assert 1.3 < logprobs < 1.8 < votes
