"""Keyword overlap, against winning and against length."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from debate.analysis.overlap import (
    MEASURES,
    distributions,
    length_against_overlap,
    overlap_against_winning,
    speech_results,
)
from debate.report.charts import Chart, Mark
from debate.report.plots import BLUE, SOFT, draw_chart, labels
from debate.report.run import Run
from debate.report.section import Section
from debate.report.wording import decimal, percent

_PANELS = 12
_POINTS = 300


def overlap_section(run: Run) -> Section | None:
    # Later turns have other word windows and other jobs, so pooling them would confound length.
    openings = run.speeches.filter(turn=0).drop_nulls(MEASURES)
    if openings.is_empty():
        return None
    speeches = speech_results(openings, run.results.turns(), run.points)
    lengths = {m: run.best_first(length_against_overlap(speeches, m)).to_dicts() for m in MEASURES}
    scatter = _scatter(speeches, lengths["overlap"][:_PANELS])
    charts = {}
    if speeches["result"].is_in(["won", "lost"]).any():
        charts = {f"{m}-by-result": _by_result(run, speeches, m) for m in MEASURES}
        charts["overlap-and-winning"] = _against_winning(speeches)
    values = {
        "charts": charts,
        "scatter": scatter,
        "lengths": lengths,
        "panels": _PANELS,
        "points": _POINTS,
        "even": len(speeches.filter(result="even")),
        "scored": speeches["result"].count(),
    }
    plots = {name: draw_chart(chart) for name, chart in charts.items()}
    return Section("overlap", "Overlap", values, {**plots, "length-and-overlap": scatter})


def _by_result(run: Run, speeches: pl.DataFrame, measure: str) -> Chart:
    table = run.best_first(distributions(speeches, measure))
    marks = {
        (row["model"], row["result"]): Mark(
            row["median"], row["p05"], row["p95"], (row["p25"], row["p75"]), f"n = {row['n']:,}"
        )
        for row in table.to_dicts()
    }
    rows = {
        model: [marks.get((model, result), Mark(None, note="n = 0")) for result in ("won", "lost")]
        for model in table["model"]
    }
    series = ("Winning speeches", "Losing speeches")
    return Chart(f"Keyword {measure}", rows, series, limits=(0, 1), show=percent)


def _against_winning(speeches: pl.DataFrame) -> Chart:
    rows = {
        measure.title(): [
            Mark(row[method], row[f"{method}_low"], row[f"{method}_high"])
            for method in ("pearson", "spearman")
        ]
        for measure in MEASURES
        for row in overlap_against_winning(speeches, measure).to_dicts()
    }
    title = "Correlation with a speech's share of points"
    return Chart(title, rows, ("Pearson", "Spearman"), reference=0, limits=(-1, 1), show=decimal)


def _scatter(speeches: pl.DataFrame, models: Sequence[Mapping[str, Any]]) -> Figure:
    columns = len(models) if len(models) <= 4 else 3 if len(models) in (5, 6, 9) else 4
    rows = ceil(len(models) / columns)
    figure = Figure((2.1 * columns, 2.1 * rows))
    figure.subplots_adjust(0, 0.2 / rows, 1, 1 - 0.1 / rows, wspace=0.15, hspace=0.65)
    fewest, most = speeches.select(low=pl.min("words"), high=pl.max("words")).row(0)
    margin = 1 + (most - fewest) / 20
    names = labels([model["model"] for model in models], letters=24)
    for place, (model, name) in enumerate(zip(models, names, strict=True)):
        axes = figure.add_subplot(rows, columns, place + 1)
        own = speeches.filter(model=model["model"])
        own = own.sample(min(len(own), _POINTS), seed=0)
        axes.plot(own["words"], own["overlap"], "o", color=BLUE, alpha=0.45, ms=4, mew=0)
        axes.set_title(name, loc="left", y=1, pad=16)
        r = "" if model["pearson"] is None else f", r = {decimal(model['pearson'])}"
        axes.text(0, 1.03, f"n = {model['n']:,}{r}", transform=axes.transAxes, color=SOFT, size=8)
        axes.set(xlim=(fewest - margin, most + margin), ylim=(-0.05, 1.05))
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True))
        axes.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"] if place % columns == 0 else [""] * 3)
        if place % columns == 0:
            axes.set_ylabel("Overlap")
        if place + columns >= len(models):
            axes.set_xlabel("Words")
    return figure
