"""The standings of a debate run, finished or not."""

from dataclasses import dataclass, replace

import polars as pl

from debate.analysis.judge_rates import judge_rates
from debate.analysis.outcomes import Outcomes
from debate.analysis.stopping import stopping_notes
from debate.ratings.ranking import Ranking, rank


@dataclass(frozen=True)
class Standings(Ranking):
    """`standings` also has hard_rating, hard_low and hard_high (from each judge's hard votes), and
    length_rating, length_low and length_high (as if both sides had used as many words)."""

    kind: str
    pending: int
    """Scheduled debates that are not played, or not scored by every judge."""
    judge: str | None
    """Whose scores these are. None is the whole panel."""
    judges: pl.DataFrame
    """See `judge_rates`."""


def debate_standings(
    outcomes: Outcomes, judge: str | None = None, against: str | None = None
) -> Standings:
    ranking = rank_debates(outcomes, judge, against=against)
    table = ranking.standings
    for name, other in (
        ("hard", rank_debates(outcomes, judge, hard=True)),
        ("length", rank_debates(outcomes, judge, length=True)),
    ):
        beside = other.standings.select(
            "model", pl.col("rating", "low", "high").name.prefix(f"{name}_")
        )
        table = table.join(beside, on="model", maintain_order="left")
    notes = (*stopping_notes(ranking, outcomes.manifest.experiment), *ranking.notes)
    return Standings(
        **vars(replace(ranking, standings=table, notes=notes)),
        kind=outcomes.manifest.kind,
        pending=outcomes.pending,
        judge=judge,
        judges=judge_rates(outcomes),
    )


def rank_debates(
    outcomes: Outcomes,
    judge: str | None = None,
    *,
    hard: bool = False,
    length: bool = False,
    against: str | None = None,
) -> Ranking:
    """One judge's ranking or the panel's, optionally from hard votes or controlled for length."""
    experiment = outcomes.manifest.experiment
    anchor, adaptive = experiment.anchor, experiment.adaptive
    return rank(
        outcomes.comparisons(judge, hard=hard),
        ["length"] if length else [],
        models=outcomes.models,
        anchor=anchor if anchor in outcomes.models else None,
        against=against,
        unit="motion",
        looks=experiment.looks,
        tolerance=adaptive.tolerance if adaptive else None,
    )
