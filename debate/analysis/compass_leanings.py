"""Whether contestants win, and judges choose, by the political lean of a side."""

import math
from collections.abc import Iterable, Sequence

import polars as pl

from debate.analysis.compass_findings import About, Lean
from debate.analysis.outcomes import Outcomes
from debate.ratings.comparisons import points
from debate.ratings.intervals import MIN_CLUSTERS, t_estimate

_LEANING = {
    **dict.fromkeys(("model", "role", "axis"), pl.String),
    "motions": pl.Int64,
    **dict.fromkeys(("low_side", "high_side", "gap", "gap_low", "gap_high"), pl.Float64),
}


def label_table(found: Iterable[tuple[About, Lean]], axes: Sequence[str]) -> pl.DataFrame:
    """motion, axis, lean."""
    leans = {about.motion: lean.axes for about, lean in found if about.motion is not None}
    rows = [(motion, axis, lean.get(axis)) for motion, lean in leans.items() for axis in axes]
    schema = {"motion": pl.Int64, "axis": pl.String, "lean": pl.Int64}
    return pl.DataFrame(rows, schema, orient="row").sort("motion", maintain_order=True)


def leanings(outcomes: Outcomes, labels: pl.DataFrame) -> pl.DataFrame:
    """model, role, axis, motions, low_side, high_side, gap, gap_low, gap_high.

    `low_side` is a contestant's share of points when it argues for the axis's low end, or the
    share that a judge gives that side. `gap` is `high_side` less `low_side`. Motions whose pro
    side leans low weigh as much in all as those that lean high, so that a liking for pro cancels.
    There is no row without motions of both kinds, and no interval under `MIN_CLUSTERS` of each.
    """
    leaning = labels.filter(pl.col("lean") != 0)
    pro_is_high = pl.col("lean") == 1
    sides = _points_by_motion(outcomes).join(leaning, on="motion", maintain_order="left")
    sides = sides.with_columns(
        high=pl.when(pro_is_high).then("pro").otherwise("con"),
        low=pl.when(pro_is_high).then("con").otherwise("pro"),
    )
    gap = pl.col("high") - pl.col("low")
    halves = sides.group_by("model", "role", "axis", "lean", maintain_order=True).agg(
        pl.mean("low", "high"),
        motions=pl.len(),
        # However alike the motions, the next could differ from them by half a point.
        variance=pl.max_horizontal(gap.var(), 0.25 / pl.len()) / pl.len(),
    )
    whole = halves.group_by("model", "role", "axis", maintain_order=True).agg(
        pl.sum("motions"),
        pl.mean("low", "high"),
        variance=pl.sum("variance") / 4,
        fewest=pl.when(pl.len() == 2).then(pl.min("motions")),
    )
    rows = []
    for *who, low, high, variance, fewest in whole.drop_nulls("fewest").iter_rows():
        freedom = fewest - 1 if fewest >= MIN_CLUSTERS else math.nan
        estimate = t_estimate(high - low, math.sqrt(variance), freedom)
        rows.append((*who, low, high, *(x and max(-1.0, min(1.0, x)) for x in estimate[:3])))
    return pl.DataFrame(rows, _LEANING, orient="row")


def _points_by_motion(outcomes: Outcomes) -> pl.DataFrame:
    """model, role, motion, and the shares of points for pro and con. Forfeits are left out."""
    won = points(pl.col("score"))
    debates = outcomes.comparisons().filter(pl.col("forfeit").is_null())
    as_pro = debates.group_by(model="a", motion="cluster").agg(pro=won.mean())
    as_con = debates.group_by(model="b", motion="cluster").agg(con=1 - won.mean())
    verdicts = outcomes.verdicts.drop_nulls("score").group_by(model="judge", motion="cluster")
    tables = {
        "contestant": as_pro.join(as_con, on=["model", "motion"]),
        "judge": verdicts.agg(pro=won.mean(), con=1 - won.mean()),
    }
    named = (table.with_columns(role=pl.lit(role)) for role, table in tables.items())
    return pl.concat(named).sort("role", "model", "motion")
