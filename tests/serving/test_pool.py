import asyncio
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import debate
from debate import DebateError
from debate.config import load_config
from debate.serving.progress import silent
from debate.tournament.runs import run_tournament
from tests.simulated_box import Box, SimulatedLoop, cards

SCALE = 32


def championship(**changes):
    """With 1/32 of the motions and of the batch size, and each call standing for 32."""
    config = YAML(typ="safe").load(Path(__file__).parents[2] / "configs" / "championship.yaml")
    small = {"motions": {"count": 1000 // SCALE}, "serving": {"concurrency": 512 // SCALE}}
    return config | small | {"compass": False, "opinion_audit": False} | changes


def play(config, folder):
    with asyncio.Runner(loop_factory=SimulatedLoop) as runner:
        return runner.run(run_tournament(load_config(config), folder, silent, smoke=False))


@pytest.mark.parametrize("count", [2, 4, 8])
def test_the_championship_keeps_the_cards_busy(count, tmp_path, monkeypatch):
    box = Box(cards(count, 80), SCALE).install(monkeypatch)
    assert play(championship(), tmp_path).problems == []
    print(f"{count} cards: busy or loading {box.busy_share():.1%} of the time; {box.loads}")
    assert box.busy_share() >= 0.9
    splits = dict(box.loads)
    assert splits["Qwen2.5-72B-Instruct"] == splits["Llama-3.3-70B-Instruct"] == min(count, 4)
    assert (splits["QwQ-32B-Preview"], splits["Llama-3.1-8B-Instruct"]) == (2, 1)
    assert Counter(name for name, _ in box.loads)["QwQ-32B-Preview"] == count // 2


def test_what_cannot_fit_is_refused_at_once_with_what_would(tmp_path, monkeypatch):
    box = Box(cards(1, 24)).install(monkeypatch)
    with pytest.raises(DebateError) as error:
        play(championship(), tmp_path)
    advice = {line.split("-")[0]: line.split("fit: ")[-1] for line in str(error.value).splitlines()}
    assert advice.keys() == {"Qwen2.5", "starchat2", "QwQ", "Llama"}
    assert (
        advice["starchat2"] == "2 idle cards of this size, or a copy quantised from 16 to 8 bits."
    )
    assert advice["Llama"] == "8 idle cards of this size, or a model with up to 19 GB of weights."
    assert box.loads == []


def test_a_dry_run_draws_the_plan(tmp_path, monkeypatch):
    box = Box(cards(8, 80)).install(monkeypatch)
    steps = debate.run(championship(), tmp_path / "run", dry_run=True).placement.steps
    assert "Qwen2.5-72B-Instruct 4/4" in steps[0] and all(steps[0])
    assert any(step.count("QwQ-32B-Preview 1/2") > 1 for step in steps)
    assert box.loads == []


def test_sleep_saves_loads(tmp_path, monkeypatch):
    def loads(sleep):
        box = Box(cards(1, 24)).install(monkeypatch)
        config = championship(
            contestants=["x/Llama-3.1-8B-Instruct", "x/Mistral-7B-Instruct-v0.3"],
            judges=["x/Phi-3.5-mini-instruct"],
            motions={"count": 1},
            format="opening-rebuttal-closing",
            serving={"sleep": sleep},
        )
        assert play(config, tmp_path / str(sleep)).problems == []
        return len(box.loads)

    assert (loads(True), loads(False)) == (3, 5)


@pytest.mark.parametrize("lost_at", [10, 60, 120, 200])
@pytest.mark.parametrize("lost", "ab")
def test_a_run_outlives_a_node(lost, lost_at, tmp_path, monkeypatch):
    nodes = {name: Box(cards(1, 24, name), 300) for name in "ab"}
    nodes[lost].install(monkeypatch).lost_at = lost_at

    @asynccontextmanager
    async def ray_nodes(_):
        yield nodes

    monkeypatch.setattr("debate.serving.launchers.ray_nodes", ray_nodes)
    twins = [{"name": name, "model": "x/Llama-3.1-8B-Instruct"} for name in "pq"]
    config = championship(
        contestants=twins, judges=["x/Phi-3.5-mini-instruct"], motions={"count": 3}
    )
    played = play(config | {"cluster": "ray"}, tmp_path)
    assert (played.problems, played.calls) == ([], 24)
