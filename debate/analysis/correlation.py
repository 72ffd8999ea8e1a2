"""Correlations whose intervals allow for rows that share a motion."""

import numpy as np
import polars as pl

from debate.ratings.design import Floats, Integers
from debate.ratings.intervals import MIN_CLUSTERS, critical

_METHODS = ("pearson", "spearman")
_FIGURES = [f"{method}{end}" for method in _METHODS for end in ("", "_low", "_high")]
_TINY = 1e-9


def correlations(table: pl.DataFrame, x: str, y: str, *, by: str) -> pl.DataFrame:
    """For each value of `by`: n, motions, and pearson and spearman, each with `_low` and `_high`.

    A correlation is null under three rows, or if either column is constant. Its 95% interval is
    null under `MIN_CLUSTERS` motions, or if all the variation comes from one motion.
    """
    rows = []
    for (name,), group in table.drop_nulls([x, y]).sort(by).group_by(by, maintain_order=True):
        motions = np.unique(group["motion"].to_numpy(), return_inverse=True)[1]
        values = group.select(pl.col(x, y).cast(pl.Float64))
        pearson = _correlation(values.to_numpy(), motions)
        spearman = _correlation(values.select(pl.all().rank()).to_numpy(), motions)
        rows.append((name, len(group), int(motions.max()) + 1, *pearson, *spearman))
    schema = {by: pl.String, "n": pl.Int64, "motions": pl.Int64}
    return pl.DataFrame(rows, schema | dict.fromkeys(_FIGURES, pl.Float64), orient="row")


def _correlation(
    values: Floats, motions: Integers
) -> tuple[float | None, float | None, float | None]:
    """The interval is a leave-one-motion-out jackknife on Fisher's z. One on r itself covers
    only about 90% of the time with five to ten motions."""
    if len(values) < 3 or np.ptp(values, axis=0).min() == 0:
        return None, None, None
    x, y = ((values - values.mean(axis=0)) / values.std(axis=0)).T
    r = float(np.clip(np.mean(x * y), -1, 1))
    sums = np.array([np.bincount(motions, term) for term in (x**0, x, y, x * x, y * y, x * y)])
    count = sums.shape[1]
    if count < MIN_CLUSTERS:
        return r, None, None
    n, sx, sy, sxx, syy, sxy = sums.sum(axis=1, keepdims=True) - sums
    spreads = np.array([sxx - sx * sx / n, syy - sy * sy / n])
    if spreads.min() < _TINY * len(values):
        return r, None, None
    z = _fisher((sxy - sx * sy / n) / np.sqrt(spreads.prod(axis=0)))
    # A few motions can agree by luck, so never claim more than independent rows would give.
    error = np.sqrt(max((count - 1) * z.var(), 1 / (len(values) - 3)))
    low, high = np.tanh(_fisher(np.array(r)) + np.array([-1, 1]) * critical(count - 1) * error)
    return r, min(r, float(low)), max(r, float(high))


def _fisher(r: Floats) -> Floats:
    return np.arctanh(np.clip(r, _TINY - 1, 1 - _TINY))
