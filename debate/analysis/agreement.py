"""How far judges agree, debate by debate and in the standings that they give."""

from itertools import combinations

import numpy as np
import polars as pl

from debate.analysis.joint_fit import JointFit, fit_jointly
from debate.analysis.outcomes import Outcomes
from debate.ratings.comparisons import points
from debate.ratings.design import Floats
from debate.ratings.intervals import ALPHA, Estimate, kappa

_DRAWS = 1000
_SCHEMA = {
    **dict.fromkeys(("judge", "other"), pl.String),
    "debates": pl.Int64,
    **dict.fromkeys(("kappa", "kappa_low", "kappa_high"), pl.Float64),
    "models": pl.Int64,
    **dict.fromkeys(("rank_correlation", "rank_low", "rank_high"), pl.Float64),
}


def judge_agreement(outcomes: Outcomes) -> pl.DataFrame:
    """For each pair of judges, over the debates that both scored: judge, other, debates, kappa (on
    win, draw or loss), kappa_low, kappa_high, models, rank_correlation (Spearman's, of their
    ratings), rank_low, rank_high."""
    scored = {judge: outcomes.verdicts_of(judge).drop_nulls("score") for judge in outcomes.judges}
    rows = []
    for judge, other in combinations(scored, 2):
        theirs = scored[other].select("debate", theirs="score")
        both = scored[judge].join(theirs, on="debate", maintain_order="left")
        agreed = kappa(both, points(pl.col("score")), points(pl.col("theirs")), (0, 0.5, 1))
        joint = fit_jointly([both, both.with_columns(score="theirs")])
        models = max(map(joint.linked_to, joint.places[0]), key=len, default=[])
        ranks = _rank_correlation(joint, models)
        rows.append((judge, other, both.height, *agreed[:3], len(models), *ranks[:3]))
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def _rank_correlation(joint: JointFit, models: list[str]) -> Estimate:
    """The interval comes from drawing both judges' ratings from their joint uncertainty."""
    if len(models) < 3:
        return Estimate()
    places = [at[model] for at in joint.places for model in models]
    values, freedom = joint.fit.values[places], joint.fit.freedom[places].min()
    ranks = [pl.Series(half.round(6)).rank().to_numpy() for half in np.split(values, 2)]
    if min(np.ptp(half) for half in ranks) == 0:
        return Estimate()
    value = float(np.corrcoef(ranks[0], ranks[1])[0, 1])
    if np.isnan(freedom):
        return Estimate(value)
    rng = np.random.default_rng(0)
    covariance = joint.fit.covariance[np.ix_(places, places)]
    errors = rng.multivariate_normal(values * 0, covariance, _DRAWS, check_valid="ignore")
    draws = values + errors / np.sqrt(rng.chisquare(freedom, (_DRAWS, 1)) / freedom)
    low, high = np.quantile(_spearman(*np.hsplit(draws, 2)), [ALPHA / 2, 1 - ALPHA / 2])
    return Estimate(value, min(float(low), value), max(float(high), value))


def _spearman(first: Floats, second: Floats) -> Floats:
    """Row by row, for rows without ties."""
    count = first.shape[1]
    moved = first.argsort().argsort() - second.argsort().argsort()
    return np.asarray(1 - 6 * np.square(moved).sum(axis=1) / (count**3 - count))
