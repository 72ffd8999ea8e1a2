"""95% intervals for rates, means and agreement, where rows of one cluster are not independent."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import betainc, betaincinv, ndtri, stdtr, stdtrit

from debate.ratings.design import Floats

MIN_CLUSTERS = 5
ALPHA = 0.05
_TINY = 1e-9


class Estimate(NamedTuple):
    """Under `MIN_CLUSTERS` clusters there is only the value, and without rows not even that."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """Two-sided, against one half for a rate and zero for anything else."""

    def scaled(self, factor: float) -> "Estimate":
        value, low, high = (None if part is None else part * factor for part in self[:3])
        return Estimate(value, low, high, self.p)


def critical(freedom: Floats | float) -> Floats:
    return np.asarray(stdtrit(freedom, 1 - ALPHA / 2))


def t_estimate(value: float, error: float, freedom: float) -> Estimate:
    if not np.isfinite(value):
        return Estimate()
    if np.isnan(freedom) or not np.isfinite(error):
        return Estimate(float(value))
    reach = float(critical(freedom) * error)
    p = 2 * stdtr(freedom, -abs(value) / max(error, 1e-12))
    return Estimate(float(value), float(value - reach), float(value + reach), float(p))


def proportion(rows: pl.DataFrame, share: pl.Expr, *, correction: bool = True) -> Estimate:
    """The mean of `share`, from 0 to 1, over rows that have a `cluster`.

    An exact binomial interval on the number of independent rows that would be as informative
    (Korn and Graubard, 1998). Unlike a normal interval it keeps its width near 0 and 1.
    """
    sums = _cluster_sums(rows, [share])
    if not len(sums):
        return Estimate()
    count, total = sums.sum(axis=0)
    rate, clusters = float(total / count), len(sums)
    if clusters < MIN_CLUSTERS:
        return Estimate(rate)
    # However alike the clusters, the next could differ from them by half a row.
    spread = max(np.square(sums[:, 1] - rate * sums[:, 0]).sum(), 0.25)
    size = count**2 * rate * (1 - rate) / spread if 0 < rate < 1 else count
    if correction:
        size *= (1 - 1 / clusters) * (ndtri(1 - ALPHA / 2) / critical(clusters - 1)) ** 2
    hits, misses = size * rate, size * (1 - rate)
    low = betaincinv(hits, misses + 1, ALPHA / 2) if hits else 0
    high = betaincinv(hits + 1, misses, 1 - ALPHA / 2) if misses else 1
    tail = betainc(max(hits, misses), min(hits, misses) + 1, 0.5)
    return Estimate(rate, float(low), float(high), min(1.0, 2 * float(tail)))


def mean(rows: pl.DataFrame, value: pl.Expr) -> Estimate:
    return _jackknife(rows, [value], lambda means: means[0])


def correlation(rows: pl.DataFrame, x: pl.Expr, y: pl.Expr) -> Estimate:
    """Pearson's. Pass ranks for Spearman's. There is none under three rows, or if either side is
    constant, and no interval if all the variation comes from one cluster.

    The jackknife is on Fisher's z. One on r itself covers only about 90% with five to ten clusters.
    """

    def fisher(means: Floats) -> Floats:
        x, y, xx, yy, xy = means
        spreads = np.array([xx - x * x, yy - y * y])
        r = np.clip((xy - x * y) / np.sqrt(spreads.prod(axis=0)), _TINY - 1, 1 - _TINY)
        return np.where(spreads.min(axis=0) > _TINY, np.arctanh(r), np.nan)

    pairs = rows.select("cluster", x=x.cast(pl.Float64), y=y.cast(pl.Float64)).drop_nulls()
    if pairs.height < 3 or min(pairs["x"].n_unique(), pairs["y"].n_unique()) == 1:
        return Estimate()
    x, y = ((side - side.mean()) / side.std() for side in (pl.col("x"), pl.col("y")))
    # A few clusters can agree by luck, so never claim more than independent rows would give.
    least_error = max(pairs.height - 3, 1) ** -0.5
    z = _jackknife(pairs, [x, y, x * x, y * y, x * y], fisher, least_error)
    value, low, high = (None if part is None else float(np.tanh(part)) for part in z[:3])
    return Estimate(value, low, high, z.p)


def kappa(rows: pl.DataFrame, x: pl.Expr, y: pl.Expr, labels: Sequence[float]) -> Estimate:
    """Cohen's agreement beyond chance between two raters."""

    def cohen(means: Floats) -> Floats:
        first, second = np.split(means[1:], 2)
        chance = (first * second).sum(axis=0)
        return np.asarray((means[0] - chance) / (1 - chance))

    used = [rater == label for rater in (x, y) for label in labels]
    return _within_one(_jackknife(rows, [x == y, *used], cohen))


def _jackknife(
    rows: pl.DataFrame,
    moments: Sequence[pl.Expr],
    statistic: Callable[[Floats], Floats],
    least_error: float = 0,
) -> Estimate:
    """A function of the moments' means, with its error from leaving out each cluster in turn."""
    sums = _cluster_sums(rows, moments).T
    total, clusters = sums.sum(axis=1), sums.shape[1]
    with np.errstate(invalid="ignore", divide="ignore"):
        value = float(statistic(total[1:] / total[0]))
        if clusters < MIN_CLUSTERS:
            return t_estimate(value, np.nan, np.nan)
        rest = total[:, None] - sums
        error = np.sqrt((clusters - 1) * statistic(rest[1:] / rest[0]).var())
    return t_estimate(value, np.maximum(error, least_error), clusters - 1)


def _cluster_sums(rows: pl.DataFrame, values: Sequence[pl.Expr]) -> Floats:
    """For each cluster, its count and then each value's sum. Rows with a null are left out."""
    named = [value.cast(pl.Float64).alias(str(index)) for index, value in enumerate(values)]
    complete = rows.select("cluster", pl.lit(1.0).alias("count"), *named).drop_nulls()
    return complete.group_by("cluster", maintain_order=True).sum().drop("cluster").to_numpy()


def _within_one(estimate: Estimate) -> Estimate:
    value, low, high = (
        None if part is None else max(-1.0, min(1.0, part)) for part in estimate[:3]
    )
    return Estimate(value, low, high, estimate.p)
