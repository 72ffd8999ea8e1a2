"""How speeches fitted their word windows, and what each model cost."""

import polars as pl

FITS = ("unaided", "trimmed", "continued", "short", "forfeit")
COSTS = ("calls", "prompt_tokens", "completion_tokens", "cached_tokens")


def word_windows(speeches: pl.DataFrame) -> pl.DataFrame:
    """For each model: speeches, mean_words (forfeits aside), and the share in each of `FITS`."""
    fit = pl.col("fit")
    return (
        speeches.group_by("model")
        .agg(
            pl.len().alias("speeches"),
            pl.col("words").filter(fit != "forfeit").mean().alias("mean_words"),
            *((fit == name).mean().alias(name) for name in FITS),
        )
        .sort("model")
    )


def costs(speeches: pl.DataFrame, judgements: pl.DataFrame, timings: pl.DataFrame) -> pl.DataFrame:
    """For each row of `timings`: model, role, seconds, and the totals of `COSTS`.

    `judgements` needs its cost columns. A reused speech is paid for once.
    """
    calls = pl.concat(
        [
            speeches.select("model", *COSTS, role=pl.lit("contestant")),
            judgements.select(pl.col("judge").alias("model"), *COSTS, role=pl.lit("judge")),
        ]
    )
    totals = calls.group_by("model", "role").sum()
    return (
        timings.join(totals, on=["model", "role"], how="left")
        .with_columns(pl.col(COSTS).fill_null(0))
        .sort("role", "model")
    )
