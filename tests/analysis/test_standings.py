import polars as pl
import pytest

from debate.analysis.outcomes import Outcomes
from debate.analysis.standings import debate_standings, rank_debates
from tests import simulations
from tests.synthetic import Judge, simulate


@pytest.fixture
def ragged():
    """model-00 is pro in six debates, each in a different state."""
    debates = pl.DataFrame(
        {
            "debate": range(6),
            "motion": range(6),
            "pro": "model-00",
            "con": "model-01",
            "played": [True] * 5 + [False],
            "forfeit": [None, None, None, "pro", "both", None],
            "pro_words": [200, 200, 200, 0, 0, 0],
            "con_words": [100, 200, 200, 200, 0, 0],
        }
    )
    judgements = pl.DataFrame(
        [
            (0, "judge-0", 1.0, "A", "B"),
            (0, "judge-1", 0.4, "A", "A"),
            (1, "judge-0", 0.52, "B", "B"),
            (1, "judge-1", None, None, None),
        ],
        schema=["debate", "judge", "score", "pro_first_winner", "con_first_winner"],
        orient="row",
    )
    return Outcomes(simulate(models=2, judges=2).manifest, debates, judgements)


def test_scores_of_the_panel_one_judge_and_hard_votes(ragged):
    def scores(*judge, **options):
        return dict(ragged.comparisons(*judge, **options).select("debate", "score").rows())

    assert scores() == pytest.approx({0: 0.7, 1: 0.52, 3: 0, 4: 0.5})
    assert scores("judge-1") == {0: 0.4, 3: 0, 4: 0.5}
    assert scores(hard=True) == {0: 0.5, 1: 0.5, 3: 0, 4: 0.5}


def test_forfeits_are_results_but_enter_no_rate(ragged):
    found = debate_standings(ragged)
    assert (found.contests, found.pending) == (4, 3)
    assert found.standings.filter(model="model-00").row(0)[1:5] == (1, 2, 1, 2.0)
    rates = found.judges.select("debates", "unscored", "pro_rate", "first_rate", "flip_rate")
    assert rates.rows() == [(2, 0, 0.75, 0.25, 0.5), (1, 1, 0.0, 1.0, 1.0)]


def test_position_bias_neither_shrinks_ratings_nor_looks_like_side_bias():
    fair, biased = (
        debate_standings(simulations.outcomes(motions=200, judges=[Judge(position=bias)]))
        for bias in (0, 4)
    )
    assert biased.standings["rating"].to_list() == pytest.approx(fair.standings["rating"].to_list())
    judge = biased.judges.row(0, named=True)
    assert judge["first_rate"] > 0.9
    assert judge["pro_low"] < 0.5 < judge["pro_high"]


def test_length_control_removes_a_lead_bought_with_words():
    league = {"strengths": [0] * 4, "mean_words": [225, 170, 170, 170], "motions": 300}
    found = debate_standings(simulations.outcomes(**league, judges=[Judge(length=3)]))
    wordy = found.standings.row(0, named=True)
    assert wordy["model"] == "model-00"
    assert wordy["low"] > 1040
    assert wordy["length_low"] < 1000 < wordy["length_high"]


def test_the_configs_anchor_holds_in_every_view():
    found = debate_standings(simulations.outcomes(anchor="model-02")).standings
    anchor = found.filter(model="model-02").select("rating", "hard_rating", "length_rating")
    assert anchor.row(0) == (1000, 1000, 1000)


@pytest.mark.parametrize("motions", [1, 4])
def test_under_five_motions_nothing_is_claimed(motions):
    found = rank_debates(simulations.outcomes(motions=motions, strengths=[6, 2, -2, -6]))
    assert found.standings["low"].is_null().all()
    assert not found.pairs["separated"].any()
    assert "a demonstration, not a ranking" in found.notes[0]


@pytest.fixture(scope="module")
def truth():
    return simulations.true_ratings(models=12)


@pytest.mark.parametrize("motions", [5, 10, 30, 100])
def test_intervals_cover_the_truth(motions, truth):
    assert 0.92 <= simulations.coverage(80, motions, truth=truth, models=12) <= 0.98


def test_equal_models_are_rarely_separated_and_unequal_ones_are():
    false_alarms, _ = simulations.separation(300, models=12, motions=10, strengths=[0] * 12)
    assert false_alarms <= 0.05
    _, power = simulations.separation(10, models=12, motions=100)
    assert power > 0.5
