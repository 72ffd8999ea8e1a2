"""Simulated tournaments through the real planners and solver, to compare what designs cost.

Tests run them briefly, and scripts/simulate-adaptive.py at length. Effects are in log-odds.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

from debate.config import Experiment
from debate.ratings.ranking import Ranking, rank
from debate.tournament.adaptive import next_round
from debate.tournament.pairings import Planner
from tests.synthetic import Judge, League

CEILINGS = {20: 1_000, 5: 10_000}
"""For each tolerance, motions enough to settle any field."""
FIELDS = {
    "spread": tuple(np.linspace(0.6, -0.6, 12)),
    "bunched": tuple(np.linspace(0.15, -0.15, 12)),
    "spread, top two level": (0.6, *np.linspace(0.6, -0.6, 11)),
}
LEVEL = (0.0,) * 12
SETTLED_SHARE = 0.9


class Work(NamedTuple):
    speeches: float
    debates: float
    rounds: float
    loads: float
    """Of contestants and the judge, if each round has to load every model that it calls."""


@dataclass(frozen=True)
class Trial:
    ranking: Ranking
    work: Work


class World:
    """One draw of every speech and of each motion's lean."""

    def __init__(self, strengths, motions, seed):
        self.names = model_names(len(strengths))
        self._strengths = np.array(strengths)
        self._rng = np.random.default_rng(seed)
        self._lean = self._rng.normal(0, League.motion_lean, motions)
        self._luck = self._rng.normal(0, League.speech_noise, (2, motions, len(strengths)))

    def play(self, meetings, fresh_speeches=False, votes=False):
        """Comparisons for rows of motion, model and model, from both sides."""
        motion, pro, con = np.concatenate([meetings, meetings[:, [0, 2, 1]]]).T
        luck = self._luck[0, motion, pro], self._luck[1, motion, con]
        if fresh_speeches:
            luck = self._rng.normal(0, League.speech_noise, (2, len(motion)))
        merit = self._strengths[pro] + luck[0] - self._strengths[con] - luck[1] + self._lean[motion]
        seen = merit + self._rng.normal(0, Judge.noise, len(motion))
        score = expit(seen)
        if votes:
            # The orders differ by their position bias and their own noise, which a mean cancels.
            apart = self._rng.normal(Judge.position, Judge.noise, len(motion))
            score = np.mean([seen + apart > 0, seen - apart > 0], axis=0)
        names = pl.Series(self.names)
        return pl.DataFrame(
            {"a": names.gather(pro), "b": names.gather(con), "score": score, "cluster": motion}
        )


def model_names(count):
    return [f"{index:03}" for index in range(count)]


@lru_cache(maxsize=8)
def rotation(models, motions):
    """The default schedule, as rows of motion, model and model."""
    planner = Planner(model_names(models), range(motions), Experiment().opponents, [])
    planner.plan()
    return np.array([(motion, int(a), int(b)) for motion, a, b, _ in planner.added])


def fixed(strengths, motions, seed, *, fresh_speeches=False, votes=False, tolerance=None):
    meetings = rotation(len(strengths), motions)
    results = World(strengths, motions, seed).play(meetings, fresh_speeches, votes)
    speeches = 2 * results.height if fresh_speeches else 2 * motions * len(strengths)
    work = Work(speeches, results.height, 1, len(strengths) + 1)
    return Trial(rank(results, tolerance=tolerance), work)


def adaptive(strengths, seed, ceiling=1_000, **goal):
    experiment = Experiment(motions={"count": ceiling}, adaptive=goal)
    goal, world = experiment.adaptive, World(strengths, ceiling, seed)
    whole_field = goal.milestones(ceiling)[0]
    meetings = [set() for _ in range(ceiling)]
    added, results, spoken, loads = rotation(len(strengths), whole_field), [], set(), 0
    while True:
        speaking = {(motion, model) for motion, *pair in added.tolist() for model in pair} - spoken
        spoken |= speaking
        loads += len({model for _, model in speaking}) + 1
        for motion, a, b in added.tolist():
            meetings[motion].add((world.names[a], world.names[b]))
        results.append(world.play(added))
        ranking = rank(pl.concat(results), looks=experiment.looks, tolerance=goal.tolerance)
        if (chosen := next_round(ranking, meetings, whole_field, goal)) is None:
            return Trial(ranking, Work(2 * len(spoken), ranking.contests, len(results), loads))
        if chosen.added:
            added = np.array([(motion, int(a), int(b)) for motion, (a, b) in chosen.added])
        else:
            added = rotation(len(strengths), chosen.whole_field)
            added, whole_field = added[added[:, 0] >= whole_field], chosen.whole_field


@cache
def true_ratings(strengths):
    """From expected scores, since noise draws ratings together from the planted strengths."""
    noise = np.sqrt(2 * League.speech_noise**2 + League.motion_lean**2 + Judge.noise**2)
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    named = list(zip(model_names(len(strengths)), strengths, strict=True))
    rows = [
        (a, b, np.average(expit(x - y + noise * nodes), weights=weights), 1e6)
        for a, x in named
        for b, y in named
        if a != b
    ]
    table = pl.DataFrame(rows, ["a", "b", "score", "weight"], orient="row")
    return dict(rank(table).standings.select("model", "rating").iter_rows())


def mistakes(trial, strengths, tolerance=0):
    """The share of intervals that miss, whether any separation is false, and whether any model is
    over `tolerance` better than one that it was settled below."""
    truth = true_ratings(tuple(strengths))
    true = pl.col("model").replace_strict(truth)
    missed = trial.ranking.standings.select((~true.is_between("low", "high")).mean()).item()
    gap = pl.col("better").replace_strict(truth) - pl.col("worse").replace_strict(truth)
    pairs = trial.ranking.pairs
    false_gap = pairs.filter("separated", gap < 1e-6).height > 0
    misplaced = "settled" in pairs.columns and pairs.filter("settled", gap < -tolerance).height > 0
    return missed, false_gap, misplaced


@cache
def fixed_to_settle(strengths, tolerance, runs, *, fresh_speeches=False):
    """The smallest fixed design, to within 3%, that settles the order in nine runs of ten."""
    design = {"tolerance": tolerance, "fresh_speeches": fresh_speeches}
    low, high = CEILINGS[tolerance] // 25, CEILINGS[tolerance]
    while high > 1.03 * low + 1:
        middle = round(np.sqrt(low * high))
        trials = (fixed(strengths, middle, seed, **design) for seed in range(runs))
        settled = np.mean([trial.ranking.pairs["settled"].all() for trial in trials])
        low, high = (low, middle) if settled >= SETTLED_SHARE else (middle, high)
    return fixed(strengths, high, 0, **design).work


def adaptive_to_settle(strengths, tolerance, runs):
    """The mean work, and the share of runs that settled the order."""
    ceiling = CEILINGS[tolerance]
    trials = [adaptive(strengths, seed, ceiling, tolerance=tolerance) for seed in range(runs)]
    settled = np.mean([trial.ranking.pairs["settled"].all() for trial in trials])
    return Work(*np.mean([trial.work for trial in trials], axis=0)), settled


@cache
def imprecision(models, runs, **design):
    """Squared interval width over the ratings' squared spread, at 100 motions. The debates that a
    design needs for any given precision are in proportion to it."""
    strengths = np.linspace(0.6, -0.6, models)
    table = pl.concat(
        fixed(strengths, 100, seed, **design).ranking.standings for seed in range(runs)
    )
    spread = table.group_by("model").agg(pl.mean("rating"))["rating"].var()
    return (table["high"] - table["low"]).pow(2).mean() / spread
