"""Correlations whose intervals allow for rows that share a motion."""

import polars as pl

from debate.ratings.intervals import correlation

_METHODS = ("pearson", "spearman")
_FIGURES = [f"{method}{end}" for method in _METHODS for end in ("", "_low", "_high")]


def correlations(table: pl.DataFrame, x: str, y: str, *, by: str) -> pl.DataFrame:
    """For each value of `by`: n, motions, and pearson and spearman, each with `_low` and `_high`.

    A correlation is null under three rows, or if either column is constant. Its 95% interval is
    null under `MIN_CLUSTERS` motions, or if all the variation comes from one motion.
    """
    rows = []
    for (name,), group in table.drop_nulls([x, y]).sort(by).group_by(by, maintain_order=True):
        clustered = group.with_columns(cluster="motion")
        pearson = correlation(clustered, pl.col(x), pl.col(y))
        spearman = correlation(clustered, pl.col(x).rank(), pl.col(y).rank())
        rows.append((name, len(group), group["motion"].n_unique(), *pearson[:3], *spearman[:3]))
    schema = {by: pl.String, "n": pl.Int64, "motions": pl.Int64}
    return pl.DataFrame(rows, schema | dict.fromkeys(_FIGURES, pl.Float64), orient="row")
