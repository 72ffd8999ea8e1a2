"""Experiments on synthetic runs: brief in tests, and long in scripts/simulate-ratings.py."""

import numpy as np
import polars as pl

from debate.analysis.audit import audit_judges
from debate.analysis.outcomes import Outcomes
from debate.analysis.standings import rank_debates
from tests.synthetic import simulate

_ENDLESS_DEBATES = 200_000


def outcomes(**settings):
    run = simulate(**settings)
    return Outcomes(run.manifest, run.tables["debates"], run.tables["judgements"])


def endless(**settings):
    """So long a run that its figures stand for the truth. Noise in speeches and verdicts draws
    ratings together, so the truth is not simply the planted strengths."""
    motions = _ENDLESS_DEBATES // (settings["models"] * settings.get("opponents", 2))
    return outcomes(**settings, motions=motions, seed=2**31)


def coverage(runs, motions, *, truth, **settings):
    """The share of intervals that hold the true rating. `truth` is `true_ratings(**settings)`."""
    tables = (
        rank_debates(outcomes(**settings, motions=motions, seed=seed)).standings
        for seed in range(runs)
    )
    covered = pl.col("truth").is_between("low", "high").fill_null(False)
    return pl.concat(tables).join(truth, on="model").select(covered.mean()).item()


def true_ratings(**settings):
    return rank_debates(endless(**settings)).standings.select("model", truth="rating")


def separation(runs, **settings):
    """The share of runs that separate any pair, and the share of all pairs separated."""
    pairs = [rank_debates(outcomes(**settings, seed=seed)).pairs for seed in range(runs)]
    separated = np.array([table["separated"].mean() for table in pairs])
    return (separated > 0).mean(), separated.mean()


def audits(runs, **settings):
    """The first judge's figures and conclusions from every run, each as one table."""
    done = [audit_judges(outcomes(**settings, seed=seed)) for seed in range(runs)]
    return tuple(
        pl.concat(
            getattr(audit, table).filter(judge="judge-0").with_columns(run=pl.lit(run))
            for run, audit in enumerate(done)
        )
        for table in ("figures", "conclusions")
    )


def flagged(conclusions, topic):
    return conclusions.filter(topic=topic).group_by("run").agg(pl.any("flagged"))["flagged"].mean()


def points_per_log_odds(**settings):
    """What a planted unit of log-odds is worth in the first judge's ratings."""
    ratings = rank_debates(endless(**settings), "judge-0").standings.sort("model")["rating"]
    return np.polyfit(list(simulate(**settings).strengths.values()), ratings, 1)[0]
