"""The rates that show at a glance what sways a judge. Forfeits enter none of them."""

import polars as pl

from debate.analysis.outcomes import Outcomes
from debate.ratings.comparisons import points
from debate.ratings.intervals import Estimate, proportion

ORDERS = ("pro_first", "con_first")

_CHOSE_FIRST = [(pl.col(f"{order}_winner") == "A").cast(pl.Float64) for order in ORDERS]
RATES = {
    "pro": points(pl.col("score")),
    "first": (_CHOSE_FIRST[0] + _CHOSE_FIRST[1]) / 2,
    # The same letter in both orders is a different speech.
    "flip": _CHOSE_FIRST[0] == _CHOSE_FIRST[1],
}


def judge_rates(outcomes: Outcomes) -> pl.DataFrame:
    """judge, debates (scored), unscored, then _rate, _low and _high for pro, first and flip."""
    rows = []
    for judge in outcomes.judges:
        tried = outcomes.verdicts_of(judge)
        scored = tried.drop_nulls("score")
        figures = [part for rate in rates(scored).values() for part in rate[:3]]
        rows.append((judge, scored.height, tried.height - scored.height, *figures))
    parts = [f"{name}_{part}" for name in RATES for part in ("rate", "low", "high")]
    schema = {"judge": pl.String, "debates": pl.Int64, "unscored": pl.Int64}
    return pl.DataFrame(rows, schema=schema | dict.fromkeys(parts, pl.Float64), orient="row")


def rates(scored: pl.DataFrame) -> dict[str, Estimate]:
    return {name: proportion(scored, share) for name, share in RATES.items()}
