"""How well a judge's decisions match labelled pairs."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import polars as pl

from debate.analysis.judge_check_intervals import pair_mean, pair_rate
from debate.analysis.judge_rates import RATES
from debate.ratings.intervals import Estimate
from debate.text.words import count_words

MATCHED_RATIO = 1.25
"""A pair is length-matched if its longer text has at most this many times the other's words."""

_CONFIDENCE_EDGES = (0.5, 0.55, 0.7, 0.9, 1.0)

_A_WINS = pl.col("winner") == "a"
_CHANCE_OF_WINNER = pl.when(_A_WINS).then("score").otherwise(1 - pl.col("score"))
_RIGHT = ((_CHANCE_OF_WINNER - 0.5).sign() + 1) / 2
_RIGHT_IN_ONE_ORDER = pl.mean_horizontal(
    (pl.col("pro_first_winner") == "A") == _A_WINS, (pl.col("con_first_winner") == "B") == _A_WINS
)
_LEAD_IN_WORDS = (pl.col("words_a") - pl.col("words_b")) * pl.when(_A_WINS).then(1).otherwise(-1)
_LONGER_IS_RIGHT = (_LEAD_IN_WORDS.sign() + 1) / 2
_WORDS = pl.col("words_a", "words_b")
IS_MATCHED = pl.max_horizontal(_WORDS) <= MATCHED_RATIO * pl.min_horizontal(_WORDS)

_SHARES = {
    "both_orders": _RIGHT,
    "one_order": _RIGHT_IN_ONE_ORDER,
    "longer": _LONGER_IS_RIGHT,
    "flip_rate": RATES["flip"],
    "first_rate": RATES["first"],
}
_GAINS = {
    "over_one_order": _RIGHT - _RIGHT_IN_ONE_ORDER,
    "over_longer": _RIGHT - _LONGER_IS_RIGHT,
}


@dataclass(frozen=True)
class Accuracy:
    groups: pl.DataFrame
    """group ("all", "length-matched", then each built-in probe), pairs, and with `_low` and
    `_high`: both_orders, one_order, longer, flip_rate, first_rate, over_one_order, over_longer."""
    calibration: pl.DataFrame
    """For each band of confidence in the pick: low, high, pairs, confidence, right."""
    brier: float | None
    calibration_error: float | None
    conclusions: list[str]


def with_words(pairs: pl.DataFrame) -> pl.DataFrame:
    counts = {text: count_words(text) for text in pl.concat([pairs["a"], pairs["b"]]).unique()}
    return pairs.with_columns(
        pl.col("a", "b").replace_strict(counts, return_dtype=pl.Int64).name.prefix("words_")
    )


def measure_accuracy(judged: pl.DataFrame) -> Accuracy:
    """`judged` is pairs `with_words`, and a's `score` with the winners of `Results.judgements`.

    Unscored pairs enter no figure. An even score, or equal length, is half right.
    """
    texts = pl.Enum(pl.concat([judged["a"], judged["b"]]).unique())
    scored = judged.drop_nulls("score").with_columns(
        pl.col("a", "b").cast(texts).to_physical().name.prefix("text_")
    )
    groups = {"all": scored}
    if "probe" in judged.columns:
        groups |= {probe: scored.filter(probe=probe) for probe in judged["probe"].unique().sort()}
    else:
        groups["length-matched"] = scored.filter(IS_MATCHED)
    rows = [
        {"group": name, "pairs": len(pairs), **_figures(pairs)} for name, pairs in groups.items()
    ]
    bands = _calibration(scored)
    gap = (pl.col("confidence") - pl.col("right")).abs()
    return Accuracy(
        pl.DataFrame(rows).cast({pl.Null: pl.Float64}),
        bands,
        scored.select((1 - _CHANCE_OF_WINNER).pow(2).mean()).item(),
        bands.select(gap.dot("pairs") / pl.sum("pairs")).item() if len(scored) else None,
        [text for row in rows for text in _conclusions(row)],
    )


def _figures(pairs: pl.DataFrame) -> dict[str, float | None]:
    estimates: dict[str, Estimate] = {n: pair_rate(pairs, share) for n, share in _SHARES.items()}
    estimates |= {name: pair_mean(pairs, gain) for name, gain in _GAINS.items()}
    return {
        name + end: part
        for name, estimate in estimates.items()
        for end, part in zip(("", "_low", "_high"), estimate[:3], strict=True)
    }


def _calibration(scored: pl.DataFrame) -> pl.DataFrame:
    confidence = 0.5 + (pl.col("score") - 0.5).abs()
    bands = [
        scored.filter(confidence >= low, (confidence < high) | (high == 1)).select(
            low=low, high=high, pairs=pl.len(), confidence=confidence.mean(), right=_RIGHT.mean()
        )
        for low, high in pairwise(_CONFIDENCE_EDGES)
    ]
    return pl.concat(bands).filter(pl.col("pairs") > 0)


def _conclusions(row: dict[str, Any]) -> list[str]:
    on = f"On {row['group']} pairs"
    if row["both_orders_low"] is None:
        return [f"{on} there is too little independent evidence for an interval."]
    if row["both_orders_low"] > 0.5:
        found = f"{on} it is better than chance"
    elif row["both_orders_high"] < 0.5:
        found = f"{on} it is worse than chance"
    else:
        found = f"{on} it cannot be told from chance"
    if row["group"] != "all":
        return [f"{found}."]
    if row["over_longer_low"] > 0:
        found += "; it beats picking the longer text."
    elif row["over_longer_high"] < 0:
        found += "; picking the longer text does better."
    else:
        found += "; it cannot be told from picking the longer text."
    if row["flip_rate"] <= 0.5:
        return [found]
    flips = f"Its pick changes with the order in {row['flip_rate']:.0%} of pairs"
    return [found, f"{flips}, so a single verdict of its mostly shows position."]
