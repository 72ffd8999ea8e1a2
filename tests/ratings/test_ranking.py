import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from debate import DebateError
from debate.ratings.comparisons import head_to_head
from debate.ratings.ranking import rank

SCHEMA = {"a": pl.String, "b": pl.String, "score": pl.Float64}


def results(*rows):
    return pl.DataFrame(rows, schema=SCHEMA, orient="row")


def series(a, b, wins, losses):
    return [(a, b, 1.0)] * wins + [(a, b, 0.0)] * losses


LADDER = results(*series("x", "y", 33, 27), *series("y", "z", 50, 10), *series("x", "z", 52, 8))


def test_rank_ranges_follow_the_separated_pairs():
    found = rank(LADDER)
    assert found.standings.select("model", "rank", "best_rank", "worst_rank").rows() == [
        ("x", 1, 1, 2),
        ("y", 2, 1, 2),
        ("z", 3, 3, 3),
    ]
    assert found.pairs["separated"].to_list() == [False, True, True]
    assert found.finding.startswith("x has the highest rating, but is not separated from y.")


def test_the_forecast_is_about_what_it_takes():
    needed = LADDER.height + rank(LADDER).pairs["more_needed"][0]

    def separated(share):
        return rank(pl.concat([LADDER] * round(share * needed / LADDER.height))).pairs["separated"]

    assert separated(1.2).all()
    assert not separated(0.8).all()


def test_an_undefeated_model_is_finite_and_uncertain():
    found = rank(results(*series("x", "y", 20, 0)), anchor="y")
    top = found.standings.row(0, named=True)
    # Twenty wins in twenty put the exact lower bound at 83%, or 277 points.
    assert 1100 < top["low"] < 1350
    assert top["rating"] < 2000 < top["high"]
    assert "x won every contest" in found.notes[0]


def test_nothing_but_draws_separates_nobody():
    found = rank(results(*[("x", "y", 0.5)] * 10))
    assert found.standings.select("rating", "rank").rows() == [(1000, 1)] * 2
    assert found.pairs["low"].item() < 0
    assert found.pairs["more_needed"].item() is None
    assert found.finding.startswith("x and y share the highest rating")


@pytest.mark.parametrize("honest", [10, 40, 400])
def test_one_voter_repeating_a_vote_proves_nothing(honest):
    votes = results(*series("x", "y", honest // 2, honest // 2), *series("x", "y", 500, 0))
    voters = pl.int_range(pl.len()).clip(upper_bound=honest)
    assert rank(votes).pairs["separated"].item()
    assert rank(votes.with_columns(cluster=voters)).pairs["low"].item() < 0


def test_a_single_link_between_two_groups_leaves_their_gap_in_doubt():
    pairs = rank(
        results(*series("p", "q", 99, 99), *series("x", "y", 99, 99), ("p", "x", 0.5))
    ).pairs
    across = pairs.filter(better="p", worse="x")
    assert across["high"].item() > 500


def test_groups_that_never_met_are_ranked_alone():
    found = rank(pl.concat([results(*series("p", "q", 9, 3)), LADDER]), against="x")
    assert found.standings.select("model", "component", "rank").rows() == [
        *[("x", 1, 1), ("y", 1, 2), ("z", 1, 3)],
        *[("p", 2, 1), ("q", 2, 2)],
    ]
    assert found.pairs.height == 4
    assert found.against["difference"].is_null().to_list() == [False, False, True, True]
    assert "never met" in found.notes[0]
    assert "x, y and z; p and q" in found.notes[0]


def test_the_anchor_and_against_give_the_same_differences():
    found = rank(LADDER, anchor="y", against="y")
    shifted = found.standings.select("model", pl.col("rating", "low", "high") - 1000)
    assert shifted.row(1) == pytest.approx(("y", 0, 0, 0))
    for row, difference in zip(shifted[[0, 2]].rows(), found.against.rows(), strict=True):
        assert row == pytest.approx((difference[0], *difference[2:5]))


def test_an_anchor_without_results_is_explained():
    found = rank(LADDER, models=["new"], anchor="new")
    assert found.anchor is None
    assert found.standings["rating"].mean() == pytest.approx(1000)
    assert found.standings.row(-1)[:6] == ("new", 0, 0, 0, 0, None)
    assert "Until the anchor, new, has a result" in found.notes[-1]


def test_a_model_with_few_results_has_no_interval():
    found = rank(pl.concat([LADDER, results(*series("new", "x", 3, 1))]))
    assert found.standings.filter(pl.col("low").is_null())["model"].to_list() == ["new"]
    assert found.notes[0].startswith("No interval for new")


def test_a_term_confounded_with_the_models_widens_their_intervals():
    wordy = results(*series("x", "y", 150, 50)).with_columns(length=0.3)
    assert rank(wordy).pairs["separated"].item()
    assert rank(wordy, ["length"]).pairs["low"].item() < 0


def test_an_unknown_name_is_refused():
    with pytest.raises(DebateError, match="no model called 'w'"):
        rank(LADDER, against="w")


def test_too_many_models_are_refused():
    with pytest.raises(DebateError, match="The limit is 2,000"):
        rank(results(*[("hub", str(index), 1.0) for index in range(2000)]))


def test_head_to_head_counts_both_seats_and_the_draw_band():
    met = results(("x", "y", 0.56), ("x", "y", 0.55), ("y", "x", 0.45), ("y", "x", 0.44))
    assert head_to_head(met).rows() == [
        ("x", "y", 4, 2, 2, 0, 3.0, pytest.approx(0.555)),
        ("y", "x", 4, 0, 2, 2, 1.0, pytest.approx(0.445)),
    ]


NAMES = st.sampled_from("abcde")
SCORES = st.sampled_from([0.0, 0.5, 1.0]) | st.floats(0, 1)


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(NAMES, NAMES, SCORES).filter(lambda row: row[0] != row[1]), max_size=40))
def test_any_table_adds_up(rows):
    found = rank(results(*rows), models=list("abcde"), anchor="a", against="b")
    table = found.standings
    assert table.height == 5
    assert table["points"].sum() == len(rows)
    assert table["wins"].sum() == table["losses"].sum()
    assert table.select(pl.col("rank").is_between("best_rank", "worst_rank").all()).item()
    assert table.select(pl.col("rating").is_between("low", "high").all()).item()
    assert found.pairs.filter("separated", pl.col("low") <= 0).is_empty()
    json.dumps(found.to_dict(), allow_nan=False)
