"""Which models really differ, testing every pair at once."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import ndtri, stdtr, stdtrit

from debate.ratings.design import Floats, Integers
from debate.ratings.intervals import ALPHA
from debate.ratings.solver import Fit

MAX_FORECAST = 100_000


def compare_pairs(
    fit: Fit, order: Integers, alpha: float = ALPHA, tolerance: float | None = None
) -> pl.DataFrame:
    """`Ranking.pairs`, for the models taken in `order`, best first."""
    better, worse = (order[places] for places in np.triu_indices(len(order), k=1))
    linked = fit.component[better] == fit.component[worse]
    better, worse = better[linked], worse[linked]

    gap = np.maximum(fit.values[better] - fit.values[worse], 0)
    variance = np.diag(fit.covariance)
    error = np.sqrt(variance[better] + variance[worse] - 2 * fit.covariance[better, worse])
    freedom = np.minimum(fit.freedom[better], fit.freedom[worse])
    multiple = stdtrit(fit.freedom, 1 - alpha / 2)
    reach = error * np.maximum(multiple[better], multiple[worse])
    separated = _holm(gap / error, freedom, alpha)
    more = _more_clusters(gap / error, freedom, fit.clusters, alpha / max((~separated).sum(), 1))

    names = pl.Series(fit.models, dtype=pl.String)
    pairs = pl.DataFrame(
        {
            "better": names.gather(better),
            "worse": names.gather(worse),
            "difference": gap,
            "low": gap - reach,
            "high": gap + reach,
            "separated": separated,
            "more_needed": np.where(separated, 0, more),
        },
        nan_to_null=True,
    )
    if tolerance is not None:
        pairs = pairs.with_columns(settled=_holm((gap + tolerance) / error, freedom, alpha))
    return pairs.cast({"more_needed": pl.Int64})


def _holm(t: Floats, freedom: Floats, alpha: float) -> NDArray[np.bool_]:
    """Holm's step-down test (1979): the chance of any false gap at all stays under `alpha`."""
    p = np.nan_to_num(2 * stdtr(freedom, -t), nan=1)
    order = np.argsort(p)
    passed = np.empty(len(p), dtype=bool)
    passed[order] = np.logical_and.accumulate(p[order] <= alpha / np.arange(len(p), 0, -1))
    return passed


def _more_clusters(t: Floats, freedom: Floats, clusters: int, alpha: float) -> Floats:
    """How many more would give an even chance of passing, if each gap is as large as it looks."""
    z = ndtri(1 - alpha / 2)
    with np.errstate(divide="ignore", over="ignore"):
        # The second part allows for Student's heavier tails (after Guenther, 1981).
        growth = (z / t) ** 2 + (z**2 + 3) / 2 / (freedom + 1)
    more = np.maximum(np.ceil(clusters * (growth - 1)), 1)
    more[more > MAX_FORECAST] = np.nan
    unit = 10 ** np.maximum(np.floor(np.log10(more)) - 1, 0)
    return np.asarray(np.ceil(more / unit) * unit)
