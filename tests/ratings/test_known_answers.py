"""Published figures, with the prior and the correction off where the reference has none."""

import polars as pl
import pytest

import debate
from debate.inputs.votes import read_votes
from debate.ratings.intervals import proportion
from debate.ratings.ranking import rank
from debate.ratings.solver import ELO

PLAIN = {"prior": False, "correction": False}


@pytest.mark.parametrize(
    ("cluster", "width"), [(None, "half_width_95"), ("prompt", "half_width_95_by_prompt")]
)
def test_llmfao(shared_data, cluster, width):
    votes = read_votes(shared_data / "votes/llmfao.csv", cluster=cluster)
    expected = pl.read_csv(shared_data / "votes/llmfao-expected.csv")
    found = rank(votes, **PLAIN).standings
    assert votes.height == 8931
    assert found["model"].to_list() == expected["model"].to_list()
    assert found["rating"].to_list() == pytest.approx(expected["rating"].to_list(), abs=0.001)
    reach = found["high"] - found["rating"]
    assert reach.to_list() == pytest.approx(expected[width].to_list(), abs=0.01)


def test_llmfao_by_default_is_within_a_point(shared_data):
    expected = pl.read_csv(shared_data / "votes/llmfao-expected.csv")
    found = debate.rate(shared_data / "votes/llmfao.csv").standings.join(expected, on="model")
    assert (found["rating"] - found["rating_right"]).abs().max() < 1


@pytest.fixture
def baseball(shared_data):
    counts = pl.read_csv(shared_data / "votes/baseball-1987.csv")
    return pl.concat(
        counts.select(a="home", b="away", score=score, weight=wins, home=1.0)
        for wins, score in (("home_wins", 1.0), ("away_wins", 0.0))
    ).filter(pl.col("weight") > 0)


def test_baseball_abilities(baseball):
    found = rank(baseball, anchor="Baltimore", **PLAIN).standings
    abilities = ((found["rating"] - 1000) / ELO).round(2).reverse()
    assert baseball["weight"].sum() == 273
    assert abilities.to_list() == [0, 0.68, 1.11, 1.25, 1.29, 1.44, 1.58]


def test_baseball_home_advantage(baseball):
    assert round(rank(baseball, ["home"], **PLAIN).terms["value"].item() / ELO, 3) == 0.302


@pytest.mark.parametrize("cluster", [None, "topic"])
def test_the_original_championship_separates_nobody(shared_data, cluster):
    file = shared_data / "votes/original-championship.csv"
    found = debate.rate(file, a="favor_model", b="against_model", cluster=cluster)
    assert found.standings["wins"].to_list() == [5, 4, 4, 4, 3]
    assert found.pairs["separated"].to_list() == [False] * 10
    assert found.pairs["low"].max() < 0
    assert found.standings.select("best_rank", "worst_rank").unique().rows() == [(1, 5)]


def test_the_original_championships_side_bias(shared_data):
    debates = pl.read_csv(shared_data / "votes/original-championship.csv")
    rates = [
        proportion(judged, pl.col("winning_side") == "Favor", correction=False)
        for judged in debates.rename({"topic": "cluster"}).partition_by("judge")
    ]
    assert [(rate.value, round(rate.p, 2)) for rate in rates] == [(0.5, 1.0), (0.7, 0.34)]
