import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debate import DebateError
from debate.config import load_config
from debate.config.experiment import Adaptive
from tests import adaptive_trials as trials


def test_milestones_double_and_end_at_the_ceiling():
    assert Adaptive().milestones(1000) == [20, 40, 80, 160, 320, 640, 1000]
    assert Adaptive().milestones(170) == [20, 40, 80, 170]
    assert Adaptive().milestones(3) == [3]


def test_the_switch_settles_the_order_on_every_motion_of_the_source():
    models = {"contestants": ["a/b", "a/c"], "judges": ["a/d"]}
    config = load_config({**models, "adaptive": True})
    assert (config.adaptive.tolerance, config.motions.count) == (20, None)
    assert load_config({**models, "adaptive": {"width": 50}}).adaptive.tolerance is None
    assert load_config({**models, "adaptive": {"tolerance": 0}}).adaptive.tolerance == 0
    assert load_config({**models, "adaptive": False}) == load_config(models)
    with pytest.raises(DebateError, match="tolerance"):
        load_config({**models, "adaptive": {"tolerence": 5}})
    with pytest.raises(DebateError, match="keep one"):
        load_config({**models, "adaptive": True, "focus": ["b", "c"]})


@settings(max_examples=25)
@given(
    strengths=st.lists(st.floats(-2, 2), min_size=2, max_size=7),
    goal=st.sampled_from([{"tolerance": 0}, {"tolerance": 30}, {"width": 60}]),
    budget=st.none() | st.integers(70, 600),
    ceiling=st.integers(5, 120),
)
def test_a_run_ends_in_few_rounds_at_its_goal_or_a_limit(strengths, goal, budget, ceiling):
    trial = trials.adaptive(strengths, 0, ceiling, first_round=5, debates=budget, **goal)
    ranking, work = trial.ranking, trial.work
    assert work.rounds <= 9
    if "width" in goal:
        reached = (ranking.standings["high"] - ranking.standings["low"]).max() <= 60
    else:
        reached = ranking.pairs["settled"].all()
    spent = budget is not None and work.debates > budget - 2 * len(strengths)
    assert reached or spent or ranking.clusters == ceiling
    assert budget is None or work.debates <= budget


def test_stopping_at_the_first_separation_does_not_invent_gaps(monkeypatch):
    def false_gaps():
        done = (
            trials.adaptive((0, 0), seed, 320, tolerance=0, first_round=5) for seed in range(60)
        )
        return np.mean([trial.ranking.pairs.select(pl.any("separated")).item() for trial in done])

    assert false_gaps() <= 0.05
    monkeypatch.setattr("debate.config.Experiment.looks", 1)
    assert false_gaps() > 0.1


def test_choosing_who_plays_on_does_not_invent_gaps():
    level = (0.0,) * 12
    done = [trials.adaptive(level, seed, 320, tolerance=20) for seed in range(40)]
    missed, false_gap, _ = np.mean([trials.mistakes(trial, level) for trial in done], axis=0)
    assert missed <= 0.05
    assert false_gap <= 0.05
