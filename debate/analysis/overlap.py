"""How closely speeches keep to their motion's words, and what that goes with.

`measure` is "coverage" or "overlap" throughout. Tables hold one row for each speech, so a speech
that serves many debates counts once.
"""

import polars as pl

from debate.analysis.correlation import correlations
from debate.analysis.keywords import content_words

MEASURES = ("coverage", "overlap")
QUANTILES = {"p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}
_SPEECHES_AT_ONCE = 2_000


def speech_overlap(speeches: pl.DataFrame, motions: pl.DataFrame) -> pl.DataFrame:
    """`speeches` with two measures in place of its text. K is the motion's set of content words.

    `coverage` is the share of K that the speech uses. `overlap` is |K ∩ T| / |K|, where T is the
    speech's |K| most frequent content words, the earlier winning a tie (Bertelli, Debate
    Championship for LLMs, 2024). Both are null for a forfeit, and where K is empty.
    """
    spoken = speeches.filter(pl.col("fit") != "forfeit").select("speech", "motion", "text")
    wanted = motions.select("motion", "text").join(spoken, on="motion", how="semi")
    keywords = content_words(wanted).unique().with_columns(size=pl.len().over("motion"))
    pieces = list(spoken.iter_slices(_SPEECHES_AT_ONCE)) or [spoken]
    used = pl.concat(_keywords_used(piece, keywords) for piece in pieces)
    shares = (
        spoken.join(keywords.select("motion", "size").unique(), on="motion")
        .join(used, on="speech", how="left")
        .select("speech", pl.col(MEASURES).fill_null(0) / pl.col("size"))
    )
    return speeches.drop("text").join(shares, on="speech", how="left", maintain_order="left")


def _keywords_used(speeches: pl.DataFrame, keywords: pl.DataFrame) -> pl.DataFrame:
    counts = content_words(speeches).group_by("speech", "motion", "word", maintain_order=True).len()
    rank = (-pl.col("len").cast(pl.Int64)).rank("ordinal").over("speech")
    return (
        counts.with_columns(rank=rank)
        .join(keywords, on=["motion", "word"])
        .group_by("speech")
        .agg(coverage=pl.len(), overlap=(pl.col("rank") <= pl.col("size")).sum())
    )


def speech_results(
    speeches: pl.DataFrame, turns: pl.DataFrame, outcomes: pl.DataFrame
) -> pl.DataFrame:
    """Adds `share`, of the points in the speech's scored debates, and `result`: "won" above a
    half, "lost" below it, "even" at it. Both are null for a speech with no scored debate.

    `outcomes` has `debate` and pro's `points`, and leaves out forfeits.
    """
    points, share = pl.col("points"), pl.col("share")
    own = pl.when(pl.col("side") == "pro").then(points).otherwise(1 - points)
    shares = turns.join(outcomes, on="debate").group_by("speech").agg(share=own.mean())
    result = (share - 0.5).sign().replace_strict({1: "won", 0: "even", -1: "lost"}, default=None)
    joined = speeches.join(shares, on="speech", how="left", maintain_order="left")
    return joined.with_columns(result=result.cast(pl.String))


def distributions(speeches: pl.DataFrame, measure: str) -> pl.DataFrame:
    """For each model and result: n, mean and `QUANTILES`."""
    value = pl.col(measure)
    quantiles = {name: value.quantile(level, "linear") for name, level in QUANTILES.items()}
    return (
        speeches.drop_nulls([measure, "result"])
        .group_by("model", "result")
        .agg(n=pl.len(), mean=value.mean(), **quantiles)
        .sort("model", "result")
    )


def overlap_against_winning(speeches: pl.DataFrame, measure: str) -> pl.DataFrame:
    """One row of `correlations`, between the measure and a speech's share of points.

    Some motions' words are easier to use than others', and only speeches on one motion compete,
    so the measure is taken relative to its motion's mean.
    """
    value = pl.col(measure)
    # Rounding keeps equal speeches tied, whatever the error in the mean.
    relative = (value - value.mean().over("motion")).round(12)
    scored = speeches.drop_nulls([measure, "share"])
    return correlations(
        scored.with_columns(relative, measure=pl.lit(measure)), measure, "share", by="measure"
    )


def length_against_overlap(speeches: pl.DataFrame, measure: str) -> pl.DataFrame:
    """One row of `correlations` for each model, between `words` and the measure."""
    return correlations(speeches, "words", measure, by="model")
