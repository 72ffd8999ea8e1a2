"""Runs that were really played, against a stand-in model server."""

import pytest

import debate
from tests.standin import StandIn, is_speech

pytestmark = pytest.mark.usefixtures("plots")


@pytest.fixture
def server():
    with StandIn(strengths={"ada": 1.0, "cy": -1.0}, position_bias=0.5) as server:
        yield server


def numbers(run, judge=None):
    return debate.standings(run, judge).standings.to_dicts()


@pytest.mark.parametrize("format_", ["essay", "opening-rebuttal-closing"])
def test_a_pulled_run_is_judged_again_without_its_contestants(server, hub, tmp_path, format_):
    run, pulled = tmp_path / "run", tmp_path / "pulled"
    debate.run(server.config(format=format_), out=run)
    debate.publish(run, "club/league")
    debate.pull("club/league", pulled)
    assert numbers(pulled) == numbers(run)

    server.take()
    debate.judge(pulled, "second", url=server.url)
    requests = server.take()
    assert {body["model"] for body in requests} == {"second"}
    assert not any(map(is_speech, requests))
    # The stand-in's judges all read alike, so any difference would be in what they were shown.
    assert numbers(pulled, "second") == numbers(run)
    debate.export(pulled, tmp_path / "again")
    assert numbers(debate.pull(tmp_path / "again", tmp_path / "third")) == numbers(pulled)


def test_hidden_models_and_superseded_speeches_stay_behind(server, tmp_path):
    run = tmp_path / "run"
    debate.run(server.config(("ada", "bo", "dropped"), ("judge", "dismissed")), out=run)
    debate.run(server.config(("ada", "bo"), sampling={"temperature": 0.9}), out=run)
    sent = debate.export(run, tmp_path / "out")
    rows = {file.path: file.rows for file in sent.files}
    assert (sent.contestants, sent.judges) == (("ada", "bo"), ("judge",))
    assert (rows["data/speeches.parquet"], rows["data/judgements.parquet"]) == (20, 10)


def test_the_exported_config_makes_the_same_calls(server, tmp_path):
    contestants = ["ada", "bo", "cy", server.entry("ada", name="asker", technique="socratic")]
    config = server.config(contestants, count=6, seed=3, opponents=1)
    debate.run(config, out=tmp_path / "run")
    first = sorted(map(repr, server.take()))
    debate.export(tmp_path / "run", tmp_path / "out")
    path = tmp_path / "out/config.yaml"
    assert server.url not in path.read_text()
    path.write_text(path.read_text().replace("http://127.0.0.1:8000/v1", server.url))
    debate.run(path, out=tmp_path / "repeat")
    assert sorted(map(repr, server.take())) == first
