"""The one table that debates, games, votes and files all hand to the ratings.

a, b      the two models' names, which differ
score     a's result from 0 to 1: a win, a tie, a grade or a probability
weight    optional; how much the row counts, above 0
cluster   optional; rows that share one (a motion, a seed, a voter) are not independent evidence
rater     optional; who decided the row
group     optional; a game, modality or tag

The ratings read neither of the last two: filter on them first. Any other numeric column can be
fitted as a term. It should be positive where it describes `a`, and change sign with the seats.
"""

import polars as pl

DRAW = (0.45, 0.55)


def points(score: pl.Expr) -> pl.Expr:
    """1, ½ or 0, and null for a null score."""
    return ((score >= DRAW[0]).cast(pl.Float64) + (score > DRAW[1]).cast(pl.Float64)) / 2


def head_to_head(comparisons: pl.DataFrame) -> pl.DataFrame:
    """Each pair that met, both ways round: model, opponent, contests, wins, draws, losses,
    points, and score (the model's mean)."""
    won = points(pl.col("score"))
    seated = (
        comparisons.select("score", model="a", opponent="b", wins=won == 1, losses=won == 0)
        .group_by("model", "opponent")
        .agg(pl.len().alias("contests"), pl.col("wins", "losses", "score").sum())
        .cast({**dict.fromkeys(("contests", "wins", "losses"), pl.Int64), "score": pl.Float64})
    )
    mirrored = seated.with_columns(
        model="opponent",
        opponent="model",
        wins="losses",
        losses="wins",
        score=pl.col("contests") - pl.col("score"),
    )
    draws = pl.col("contests") - pl.col("wins") - pl.col("losses")
    return (
        pl.concat([seated, mirrored])
        .group_by("model", "opponent")
        .sum()
        .select(
            *("model", "opponent", "contests", "wins"),
            draws.alias("draws"),
            "losses",
            points=pl.col("wins") + draws / 2,
            score=pl.col("score") / pl.col("contests"),
        )
        .sort("model", "opponent")
    )
