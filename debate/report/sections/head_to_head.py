"""Each model's results against each other model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from debate.ratings.comparisons import head_to_head
from debate.report.plots import BLUE, INK, RUST, label_rows, labels
from debate.report.run import Run
from debate.report.section import Section
from debate.report.wording import percent

Grid = Sequence[Sequence[dict[str, Any] | None]]

_ROOMY = 12
_SHADES = 7


def head_to_head_section(run: Run) -> Section | None:
    met = head_to_head(run.outcomes.comparisons())
    if met.is_empty():
        return None
    share = pl.col("points") / pl.col("contests")
    met = met.with_columns(share=share, shade=(share * (_SHADES - 1)).round().cast(pl.Int64))
    cells = met.rows_by_key(["model", "opponent"], named=True, unique=True)
    models = run.standings.standings.drop_nulls("rating")["model"].to_list()
    grid = [[cells.get((model, opponent)) for opponent in models] for model in models]
    separated = run.standings.pairs.filter("separated").select("better", "worse").rows()
    values = {
        "models": models,
        "grid": grid,
        "separated": {*separated, *(pair[::-1] for pair in separated)},
        "roomy": len(models) <= _ROOMY,
    }
    return Section("head-to-head", "Head to head", values, {"head-to-head": _plot(models, grid)})


def _plot(models: Sequence[str], grid: Grid) -> Figure:
    shares = np.array([[cell and cell["share"] for cell in row] for row in grid], dtype=float)
    count, roomy = len(models), len(models) <= _ROOMY
    side = count * (0.5 if roomy else 0.24)
    figure = Figure((side, side))
    axes = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[])
    colours = LinearSegmentedColormap.from_list("shares", [RUST, "#f2f0ea", BLUE])
    places = np.arange(count)
    mesh = axes.pcolormesh(places, places, shares, cmap=colours, vmin=0, vmax=1, edgecolor="white")
    axes.invert_yaxis()
    label_rows(axes, [f"{name}  {place}" for place, name in enumerate(labels(models), 1)])
    for place in range(count):
        axes.text(place, -0.6, str(place + 1), ha="center", va="bottom", size=9 if roomy else 7)
    for row, column in np.argwhere(roomy & ~np.isnan(shares)):
        share = shares[row, column]
        colour = "white" if abs(share - 0.5) > 0.38 else INK
        axes.text(column, row, percent(share), ha="center", va="center", color=colour)
    bar = figure.add_axes((1 + 0.15 / side, 0, 0.12 / side, min(1, 3 / side)))
    figure.colorbar(mesh, bar, format=PercentFormatter(1), label="Row's share of points")
    return figure
