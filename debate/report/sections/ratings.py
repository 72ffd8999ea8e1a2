"""Ratings with their intervals, and how they hold up when the method changes."""

import polars as pl

from debate.analysis.standings import rank_debates
from debate.ratings.comparisons import DRAW
from debate.ratings.ranking import BASE_RATING
from debate.report.charts import Chart, Mark
from debate.report.plots import draw_chart
from debate.report.run import Run
from debate.report.section import Section

_OPEN_PAIRS = 50


def ratings_section(run: Run) -> Section | None:
    table = run.standings.standings.drop_nulls("rating")
    if table.is_empty():
        return None
    groups = table.partition_by("component", maintain_order=True)
    # Groups that never met get an axis each, so that nothing invites comparing them.
    charts = {"ratings": _chart(table, "Rating")}
    if len(groups) > 1:
        charts = {
            f"ratings-group-{number}": _chart(group, f"Rating within group {number}")
            for number, group in enumerate(groups, 1)
        }
    by_judge = {
        judge: rank_debates(run.outcomes, judge).standings.rows_by_key(
            "model", named=True, unique=True
        )
        for judge in (run.judges if len(run.judges) > 1 else ())
    }
    undecided = run.standings.pairs.drop_nulls("low").filter(~pl.col("separated"))
    places = {model: place for place, model in enumerate(run.contestants)}
    highest_first = undecided.sort(pl.col("worse", "better").replace_strict(places))
    values = {
        "charts": list(charts.values()),
        "rows": table.to_dicts(),
        "grouped": len(groups) > 1,
        "intervals": table["low"].count() > 0,
        "forfeits": run.debates["forfeit"].count(),
        "draw": DRAW,
        "by_judge": by_judge,
        "undecided": len(undecided),
        "pairs": highest_first.head(_OPEN_PAIRS).to_dicts(),
    }
    return Section("ratings", "Ratings", values, {n: draw_chart(c) for n, c in charts.items()})


def _chart(table: pl.DataFrame, title: str) -> Chart:
    rows = table.select("model", "rating", "low", "high").rows()
    marks = {model: [Mark(*estimate)] for model, *estimate in rows}
    suffix = ", with its 95% interval" if table["low"].count() else ""
    return Chart(title + suffix, marks, reference=BASE_RATING)
