import logging
from collections import Counter

import pytest

import debate
from debate import DebateError
from tests.league import League
from tests.standin import failure, is_speech

FOUR = ["ada", "bo", "cy", "di"]


@pytest.fixture
def config(server):
    """Only bo and cy are close. The first round has 40 debates."""
    server.strengths = {"ada": 3, "bo": 0, "cy": 0, "di": -3, "ed": 6}
    server.words = 20

    def build(contestants=FOUR, count=20, adaptive=None, **settings):
        goal = {"first_round": 5, **(adaptive or {"tolerance": 0})}
        short = {"words": [10, 30]}
        return server.config(contestants, count=count, adaptive=goal, format=short, **settings)

    return build


def schedule(league):
    return sorted(league.table("debates").select("motion", "pro", "con").rows())


def test_later_rounds_go_to_the_close_pair_and_a_finished_run_needs_no_server(
    server, league, config
):
    assert league.play(config(count=40)).problems == []
    played = Counter(pro for _, pro, _ in schedule(league))
    assert min(played["bo"], played["cy"]) >= 40
    assert max(played["ada"], played["di"]) <= 20
    before = league.standings()
    assert before["pending"] == 0
    assert "not settled to within 0 points: 1 pair in doubt" in before["notes"][0]
    server.__exit__()
    assert league.play(config(count=40)).calls == 0
    assert league.standings() == before


def test_it_stops_once_the_order_is_settled(league, config):
    league.play(config(["ada", "bo", "di"], count=100))
    result = league.standings()
    assert result["clusters"] <= 20
    assert result["notes"][0].startswith("The order is settled")
    assert all(pair["separated"] for pair in result["pairs"])


def test_it_stops_at_a_width_with_the_whole_field_playing(league, config):
    league.play(config(["bo", "cy"], count=200, adaptive={"width": 35}))
    result = league.standings()
    assert 5 < result["clusters"] < 200
    assert all(row["high"] - row["low"] <= 35 for row in result["standings"])


def test_a_budget_is_kept_and_can_be_raised(league, config):
    with pytest.raises(DebateError, match="first round alone has 40"):
        league.play(config(adaptive={"tolerance": 0, "debates": 30}))
    for budget in (47, 52):
        league.play(config(adaptive={"tolerance": 0, "debates": budget}))
        assert len(schedule(league)) == budget // 2 * 2


def test_an_unfinished_round_starts_no_other_and_resumes_to_the_same_schedule(
    server, league, config, tmp_path
):
    unbroken = League(tmp_path / "unbroken")
    calls = unbroken.play(config(count=160)).calls
    server.take()
    server.script = lambda _: failure(404) if len(server.requests) > 130 else None
    first = league.play(config(count=160))
    stuck = schedule(league)
    assert first.problems and 40 < len(stuck) < len(schedule(unbroken))
    assert league.play(config(count=160)).problems
    assert schedule(league) == stuck

    server.script = None
    assert first.calls + league.play(config(count=160)).calls == calls
    assert schedule(league) == schedule(unbroken)


def test_smoke_and_dry_run_stay_within_the_first_round(server, league, config, caplog):
    with caplog.at_level(logging.INFO, "debate"):
        forecast = debate.run(config(), league.folder, dry_run=True)
    assert (forecast.motions, forecast.debates, server.take()) == (5, 40, [])
    assert "at most 20 motions" in caplog.text
    league.play(config(), smoke=True)
    assert (league.standings()["contests"], len(schedule(league))) == (16, 40)


def test_a_new_contestant_or_judge_keeps_what_was_played(server, league, config):
    league.play(config(["ada", "bo", "cy"]))
    before = set(schedule(league))
    server.take()
    league.play(config(["ada", "bo", "cy"], judges=["other"]))
    assert {body["model"] for body in server.take()} == {"other"}
    league.play(config(["ada", "bo", "cy", "di"], judges=["other"]))
    assert {body["model"] for body in server.take() if is_speech(body)} <= {"di", "ada"}
    assert before < set(schedule(league))
    assert league.standings()["standings"][-1]["best_rank"] == 4


def test_a_fixed_run_can_turn_adaptive_and_back(league, config):
    fixed = {**config(count=8), "adaptive": False}
    league.play(fixed)
    played, before = set(schedule(league)), league.standings()
    league.play(config())
    assert played < set(schedule(league))
    assert league.play(fixed).calls == 0
    assert league.standings() == before


def test_a_pulled_copy_and_its_report_keep_the_wider_intervals(league, config, tmp_path):
    league.play(config())
    debate.export(league.folder, tmp_path / "export")
    debate.pull(tmp_path / "export", tmp_path / "copy")
    ours, theirs = league.standings(), League(tmp_path / "copy").standings()
    for key in ("low", "high"):
        expected = [row[key] for row in ours["standings"]]
        assert [row[key] for row in theirs["standings"]] == pytest.approx(expected)
    assert "allow for 3 looks" in (tmp_path / "export" / "report.html").read_text()
