import numpy as np
import pytest
from scipy import stats

from debate.analysis.audit import MEASURES, audit_judges
from debate.analysis.standings import rank_debates
from tests import simulations
from tests.synthetic import Judge

FAIR = {"position": 0, "own": 0}
AHEAD = [1.5, 0.3, 0.1, -0.1, -0.3, -0.5]


def audit(*judges, models=6, motions=100, **settings):
    return audit_judges(
        simulations.outcomes(models=models, motions=motions, judges=judges, **settings)
    )


def said(found, topic):
    return " ".join(found.conclusions.filter(judge="judge-0", topic=topic)["text"])


def figure(found, measure):
    return found.figures.filter(judge="judge-0", measure=measure).row(0, named=True)


@pytest.fixture(scope="module")
def scale():
    return simulations.points_per_log_odds(models=6)


@pytest.mark.parametrize(
    ("bias", "measure", "topic", "size", "words"),
    [
        ({"side": 0.5}, "side", "side", 0.5, "favours pro"),
        ({"side": -0.5}, "side", "side", -0.5, "favours con"),
        ({"position": 0.8}, "position", "position", 0.8, "shown first"),
        ({"position": -0.8}, "position", "position", -0.8, "shown second"),
        ({"length": 2}, "length", "length", 2 * np.log(1.1), "favours longer"),
        ({"self_preference": 0.6}, "own_model", "self", 0.6, "favours its own model"),
    ],
)
def test_a_planted_bias_is_recovered_and_no_other(bias, measure, topic, size, words, scale):
    found = audit(Judge(**FAIR | bias), Judge(), motions=1500)
    planted = size * (scale if MEASURES[measure].unit == "points" else 1)
    assert figure(found, measure)["value"] == pytest.approx(planted, rel=0.15)
    assert found.conclusions.filter(judge="judge-0", flagged=True)["topic"].to_list() == [topic]
    assert words in said(found, topic)


@pytest.mark.parametrize(
    ("judges", "settings"),
    [
        ([Judge(**FAIR, sharpness=3), Judge()], {"strengths": AHEAD}),
        ([Judge(**FAIR, logprobs=False), Judge(sharpness=0.3, noise=0.2)], {"strengths": AHEAD}),
        ([Judge(**FAIR), Judge(sharpness=0)], {"strengths": AHEAD}),
        ([Judge(**FAIR), Judge(own=3, self_preference=2)], {}),
        ([Judge(**FAIR), Judge()], {"mean_words": [240, 220, 200, 180, 160, 140]}),
    ],
    ids=["sharp", "hard votes", "blind peer", "biased peer", "the best write most"],
)
def test_a_strong_model_that_judges_fairly_is_not_accused(judges, settings):
    _, conclusions = simulations.audits(12, models=6, motions=100, judges=judges, **settings)
    assert conclusions["flagged"].sum() <= 1


def test_a_liking_for_length_is_not_self_preference():
    found = audit(Judge(**FAIR, length=4), Judge(), mean_words=[230] + [160] * 5, motions=400)
    assert figure(found, "length")["flagged"]
    assert not figure(found, "own_model")["flagged"]


def test_family_preference():
    found = audit(Judge(**FAIR, self_preference=0.8), Judge(), families="aabcde")
    assert "favours its own family" in said(found, "self")


@pytest.mark.parametrize(
    ("judges", "models", "why"),
    [
        ([Judge(**FAIR)], 4, "no other judge"),
        ([Judge(**FAIR)] * 2, 4, "no unrelated judge"),
        ([Judge(**FAIR), Judge()], 2, "three contestants"),
        ([Judge(**FAIR), Judge(position=99, logprobs=False)], 4, "do not agree enough"),
    ],
)
def test_self_preference_that_cannot_be_measured(judges, models, why):
    found = audit(*judges, models=models)
    assert figure(found, "own_model")["value"] is None
    assert "cannot be measured" in said(found, "self")
    assert why in said(found, "self")


@pytest.mark.parametrize(
    ("judge", "words"),
    [
        (Judge(sharpness=0, position=0), "indistinguishable from chance"),
        (Judge(sharpness=0, position=3), "indistinguishable from picking by position"),
        (Judge(position=99, logprobs=False), "indistinguishable from picking by position"),
        (Judge(side=99, logprobs=False), "indistinguishable from picking by side"),
        (Judge(position=99), "responds to the speeches"),
    ],
)
def test_a_judge_that_reads_nothing_is_named(judge, words):
    assert words in said(audit(judge), "signal")


def test_agreement_between_judges():
    outcomes = simulations.outcomes(
        models=8, motions=60, judges=[Judge(), Judge(), Judge(sharpness=0)]
    )
    alike, blind, _ = audit_judges(outcomes).agreement.iter_rows(named=True)
    assert (alike["debates"], alike["models"]) == (960, 8)
    assert alike["kappa_low"] > 0.3
    assert alike["rank_low"] > 0.5
    assert blind["kappa_low"] < 0 < blind["kappa_high"]
    assert blind["rank_low"] < 0 < blind["rank_high"]
    ratings = [rank_debates(outcomes, j).standings.sort("model")["rating"] for j in outcomes.judges]
    assert blind["rank_correlation"] == pytest.approx(stats.spearmanr(*ratings[::2]).statistic)


def test_every_figure_has_its_n_and_interval():
    found = audit(Judge(own=0), Judge(), unscored=0.2, forfeits=0.05, families="aabcde")
    figures = found.figures.filter(judge="judge-0")
    assert set(figures["measure"]) == set(MEASURES)
    assert all(row["n"] and row["low"] < row["high"] for row in figures.iter_rows(named=True))
    assert figure(found, "unscored_rate")["value"] == pytest.approx(0.2, abs=0.03)
    assert "Run again" in said(found, "unscored")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "state", [{"pending": 1}, {"unscored": 1}, {"forfeits": 1}, {"motions": 3}]
)
def test_too_little_evidence_accuses_no_one(state):
    found = audit(Judge(own=0, side=5), Judge(), **state)
    assert not found.figures["flagged"].any()
    assert "takes at least 5" in said(found, "evidence")
