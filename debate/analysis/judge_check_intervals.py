"""95% intervals over pairs whose texts recur.

Two pairs that share a text are not independent, and no single column clusters them. The variance
is dyadic-robust (Aronow, Samii and Assenova, 2015), and never below that of independent pairs.
"""

import math

import polars as pl

from debate.ratings.intervals import MIN_CLUSTERS, Estimate, critical, t_estimate


def pair_mean(pairs: pl.DataFrame, value: pl.Expr) -> Estimate:
    """`pairs` names its texts by the integers `text_a` and `text_b`."""
    rows = _rows(pairs, value)
    if rows.is_empty():
        return Estimate()
    mean, variance, freedom = _moments(rows)
    # However alike the pairs, the next could differ from them by a half.
    return t_estimate(mean, math.sqrt(max(variance, 0.25 / rows.height**2)), freedom)


def pair_rate(pairs: pl.DataFrame, share: pl.Expr) -> Estimate:
    """Wilson's interval, on the number of independent pairs that would be as informative."""
    rows = _rows(pairs, share)
    if rows.is_empty():
        return Estimate()
    rate, variance, freedom = _moments(rows)
    if math.isnan(freedom):
        return Estimate(rate)
    # Without any variation, nothing shows how far pairs that share a text move together.
    size = rate * (1 - rate) / variance if variance > 1e-12 else freedom + 1
    pull = float(critical(freedom)) ** 2 / size
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = ((rate + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
    return Estimate(rate, max(0.0, min(low, rate)), min(1.0, max(high, rate)))


def _rows(pairs: pl.DataFrame, value: pl.Expr) -> pl.DataFrame:
    texts = pl.col("text_a", "text_b")
    return pairs.select(
        one=pl.min_horizontal(texts), other=pl.max_horizontal(texts), value=value.cast(pl.Float64)
    ).drop_nulls()


def _moments(rows: pl.DataFrame) -> tuple[float, float, float]:
    """The mean, its variance, and degrees of freedom (NaN with too few independent pairs)."""
    mean: float = rows.select(pl.mean("value")).item()
    rows = rows.with_columns(pl.col("value") - mean)
    by_pair = rows.group_by("one", "other").agg(pl.sum("value"), pl.len())
    by_text = pl.concat(by_pair.select("value", "len", text=end) for end in ("one", "other"))
    by_text = by_text.group_by("text").sum()

    def linked(column: str) -> float:
        """The sum of products over every two rows that share a text."""
        squares = pl.col(column).cast(pl.Float64).pow(2).sum()
        return float(by_text.select(squares).item() - by_pair.select(squares).item())

    # As many clusters as would leave the same share of all rows linked to one another.
    clusters = rows.height**2 / linked("len")
    if round(clusters, 6) < MIN_CLUSTERS:
        return mean, 0.0, math.nan
    scatter = max(linked("value"), by_pair.select(pl.col("value").pow(2).sum()).item())
    return mean, scatter / rows.height**2 * clusters / (clusters - 1), clusters - 1
