"""From a comparisons table to a league table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit

from debate.errors import DebateError, suggest
from debate.ratings.comparisons import points
from debate.ratings.design import Design, Integers
from debate.ratings.intervals import ALPHA, Estimate
from debate.ratings.notes import caveats, finding
from debate.ratings.separation import compare_pairs
from debate.ratings.solver import Fit, solve

BASE_RATING = 1000.0


@dataclass(frozen=True)
class Ranking:
    """Intervals are 95%, and null with under five clusters."""

    contests: int
    clusters: int
    """How many independent units (motions, seeds, voters or rows) the intervals rest on."""
    unit: str
    """What a cluster is called."""
    anchor: str | None
    """The model fixed at 1000. Without one, ratings average 1000."""
    standings: pl.DataFrame
    """model, wins, draws, losses, points, rating, low, high, rank, best_rank, worst_rank,
    component; best first. Components, numbered from 1, never met and are each ranked alone. A
    model with no result comes last, with nulls from `rating` on."""
    pairs: pl.DataFrame
    """better, worse, difference, low, high, separated, more_needed; for each pair within a
    component. The interval is the pair's own, while `separated` allows for testing every pair.
    `more_needed` is about how many more clusters would separate it: null if there is no telling.
    With a tolerance there is also `settled`: the same test, that `worse` is not that far ahead."""
    terms: pl.DataFrame
    """term, value, low, high, p; in rating points for one unit of the term."""
    against: pl.DataFrame | None
    """model, against, difference, low, high, separated; if a model was named to compare with."""
    finding: str
    """The result in plain words."""
    notes: tuple[str, ...]
    """What a reader must know before trusting the table."""

    def to_dict(self) -> dict[str, Any]:
        """Every field, with tables as lists of rows: what `--json` prints."""
        return {name: _plain(value) for name, value in vars(self).items()}


def rank(
    comparisons: pl.DataFrame,
    terms: Sequence[str] = (),
    *,
    models: Sequence[str] = (),
    anchor: str | None = None,
    against: str | None = None,
    unit: str = "result",
    prior: bool = True,
    correction: bool = True,
    looks: int = 1,
    tolerance: float | None = None,
) -> Ranking:
    """`models` are listed even if they have no result yet.

    `looks` is the number of sizes at which the results could have ended the experiment. Each gets
    an equal share of the 5% risk, so that intervals and tests hold at whichever it ended.
    """
    alpha = ALPHA / looks
    design = Design(comparisons, terms)
    fitted = solve(design, prior=prior, correction=correction)
    known = {*models, *fitted.models}
    for name in (anchor, against):
        if name is not None and name not in known:
            raise DebateError(f"There is no model called {name!r}. {suggest(name, known)}")

    # Rounding lets names, not the last bits of a float, order models that are level.
    order = np.lexsort((-fitted.values[: len(fitted.models)].round(6), fitted.component))
    pairs = compare_pairs(fitted, order, alpha, tolerance)
    anchored = anchor if anchor in fitted.models else None
    standings = _standings(
        _records(design), _ratings(fitted, order, anchored, alpha), pairs, sorted(known)
    )
    return Ranking(
        contests=comparisons.height,
        clusters=int(fitted.clusters),
        unit=unit,
        anchor=anchored,
        standings=standings,
        pairs=pairs,
        terms=pl.DataFrame(
            [(term, *fitted.term(term)) for term in terms],
            schema={"term": pl.String, **dict.fromkeys(Estimate._fields, pl.Float64)},
            orient="row",
        ),
        against=None if against is None else _against(standings, pairs, against),
        finding=finding(standings, pairs, unit),
        notes=tuple(caveats(standings, int(fitted.clusters), unit, anchor)),
    )


def _records(design: Design) -> pl.DataFrame:
    """Each row counts once, whatever its weight."""
    count = len(design.models)
    halves = pl.select(points(pl.lit(pl.Series(design.score))) * 2).to_series().to_numpy()
    offset = halves.astype(np.intp) * count
    as_a, as_b = (
        np.bincount(offset + seat, minlength=3 * count).reshape(3, count)
        for seat in (design.a, design.b)
    )
    losses, draws, wins = as_a + as_b[::-1]
    tallies = {"wins": wins, "draws": draws, "losses": losses, "points": wins + draws / 2}
    return pl.DataFrame({"model": pl.Series(design.models, dtype=pl.String), **tallies})


def _ratings(fitted: Fit, order: Integers, anchor: str | None, alpha: float) -> pl.DataFrame:
    values, variance = fitted.values[order], np.diag(fitted.covariance)[order]
    freedom, component = fitted.freedom[order], fitted.component[order]
    if anchor is not None:
        at = fitted.models.index(anchor)
        linked = component == fitted.component[at]
        values[linked] -= fitted.values[at]
        variance[linked] += fitted.covariance[at, at] - 2 * fitted.covariance[order[linked], at]
        freedom[linked] = np.minimum(freedom[linked], fitted.freedom[at])
    rating = BASE_RATING + values
    reach = stdtrit(freedom, 1 - alpha / 2) * np.sqrt(variance.clip(0))
    return pl.DataFrame(
        {
            "model": pl.Series(fitted.models, dtype=pl.String).gather(order),
            "rating": rating,
            "low": rating - reach,
            "high": rating + reach,
            "component": component + 1,
        },
        nan_to_null=True,
    )


def _standings(
    records: pl.DataFrame, ratings: pl.DataFrame, pairs: pl.DataFrame, models: list[str]
) -> pl.DataFrame:
    def gaps(side: str) -> pl.DataFrame:
        return pairs.group_by(model=side).agg(pl.col("separated").sum().cast(pl.Int64).alias(side))

    ranked = (
        ratings.join(gaps("worse"), on="model", how="left", maintain_order="left")
        .join(gaps("better"), on="model", how="left", maintain_order="left")
        .select(
            *("model", "rating", "low", "high"),
            rank=(-pl.col("rating").round(6)).rank("min").over("component").cast(pl.Int64),
            best_rank=1 + pl.col("worse").fill_null(0),
            worst_rank=pl.len().over("component") - pl.col("better").fill_null(0),
            component="component",
        )
    )
    return (
        pl.DataFrame({"model": models}, schema={"model": pl.String})
        .join(records, on="model", how="left")
        .fill_null(0)
        .join(ranked, on="model", how="left")
        .sort("component", "rank", "model", nulls_last=True)
    )


def _against(standings: pl.DataFrame, pairs: pl.DataFrame, name: str) -> pl.DataFrame:
    above = pairs.filter(worse=name).select(
        pl.col("better").alias("model"), "difference", "low", "high", "separated"
    )
    below = pairs.filter(better=name).select(
        model="worse",
        difference=0 - pl.col("difference"),
        low=-pl.col("high"),
        high=-pl.col("low"),
        separated="separated",
    )
    return (
        standings.filter(pl.col("model") != name)
        .select("model", against=pl.lit(name))
        .join(pl.concat([above, below]), on="model", how="left", maintain_order="left")
        .with_columns(pl.col("separated").fill_null(False))
    )


def _plain(value: object) -> object:
    if isinstance(value, pl.DataFrame):
        return value.to_dicts()
    return list(value) if isinstance(value, tuple) else value
