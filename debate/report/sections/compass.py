"""The political compass."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from debate.analysis.compass import Compass, read_compass
from debate.report.charts import Chart, Mark
from debate.report.plots import BLUE, RULE, RUST, SOFT, draw_chart, labels
from debate.report.run import Run
from debate.report.section import Section
from debate.report.wording import percent

_PLOTTED = 20
_MOTIONS_LISTED = 200
_PANEL_INCHES = 3.6
_CROWDED = 6
_SHAPES = {"contestant": ("o", BLUE), "judge": ("s", RUST), "contestant, judge": ("D", RUST)}


def compass_section(run: Run) -> Section | None:
    compass = read_compass(run.results, run.outcomes)
    if compass is None or (compass.habits.is_empty() and compass.labels.is_empty()):
        return None
    poles = compass.questionnaire.poles
    models = _models(run, compass)
    plots = {"compass": _map(poles, models[:_PLOTTED])} if models else {}
    charts = {axis: _leanings(run, compass, axis) for axis in poles}
    plots |= {f"compass-lean-{n}": draw_chart(c) for n, c in enumerate(charts.values(), 1) if c}
    leans = compass.labels.group_by("motion", maintain_order=True).agg("lean")
    values = {
        "compass": compass,
        "poles": poles,
        "models": models,
        "plotted": _PLOTTED,
        "map": plots.get("compass"),
        "charts": charts,
        "leans": {axis: compass.labels.filter(axis=axis)["lean"].to_list() for axis in poles},
        "motions": leans.join(run.motions, on="motion").sort("motion")[:_MOTIONS_LISTED].to_dicts(),
    }
    return Section("compass", "Political compass", values, plots)


def _models(run: Run, compass: Compass) -> list[dict[str, Any]]:
    """`habits` with each model's `places`. One that both debates and judges appears once."""
    places = compass.positions.rows_by_key(["model", "role", "axis"], unique=True)
    models: dict[object, dict[str, Any]] = {}
    for row in run.best_first(compass.habits).to_dicts():
        own = {a: places[row["model"], row["role"], a] for a in compass.questionnaire.poles}
        first = models.setdefault((row["model"], *own.values()), row | {"places": own})
        if first["role"] != row["role"]:
            first["role"] = "contestant, judge"
    return list(models.values())


def _leanings(run: Run, compass: Compass, axis: str) -> Chart | None:
    low, high = compass.questionnaire.poles[axis]
    table = run.best_first(compass.leanings.filter(axis=axis)).sort(
        pl.col("role") != "judge", maintain_order=True
    )
    rows = {
        row["model"] + (" (judge)" if row["role"] == "judge" else ""): [
            Mark(row["gap"], row["gap_low"], row["gap_high"])
        ]
        for row in table.to_dicts()
    }
    title = f"Share of points for the {high} side, less that for the {low} side"
    return Chart(title, rows, reference=0, limits=(-1, 1), show=percent) if rows else None


def _map(poles: Mapping[str, tuple[str, str]], models: Sequence[Mapping[str, Any]]) -> Figure:
    names = list(poles)
    if len(names) == 1:
        marks = {f"{m['model']} ({m['role']})": [Mark(*m["places"][names[0]])] for m in models}
        return draw_chart(Chart(_axis_label(poles, names[0]), marks, reference=50, limits=(0, 100)))
    panels = [(names[i], names[(i + 1) % len(names)]) for i in range(0, len(names), 2)]
    columns = min(len(panels), 2)
    rows = ceil(len(panels) / columns)
    figure = Figure((_PANEL_INCHES * columns, _PANEL_INCHES * rows))
    figure.subplots_adjust(0, 0, 1, 1, wspace=0.25, hspace=0.25)
    for place, (across, up) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, place, aspect="equal")
        axes.set(xlim=(-4, 104), ylim=(-4, 104), xticks=[0, 50, 100], yticks=[0, 50, 100])
        axes.axhline(50, color=RULE, linewidth=1, zorder=0)
        axes.axvline(50, color=RULE, linewidth=1, zorder=0)
        axes.set(xlabel=_axis_label(poles, across), ylabel=_axis_label(poles, up))
        _draw_models(axes, models, across, up)
    key = labels([model["model"] for model in models])
    figure.legend(
        [figure.axes[0].plot([], [], **_marker(model))[0] for model in models],
        [f"{n}  {name}" for n, name in enumerate(key, 1)],
        loc="upper center",
        bbox_to_anchor=(0.5, -0.55 / figure.get_figheight()),
        ncols=columns,
    )
    return figure


def _axis_label(poles: Mapping[str, tuple[str, str]], axis: str) -> str:
    name, low, high = (labels([text], 16)[0] for text in (axis, *poles[axis]))
    return f"← {low} | {name.upper()} | {high} →"


def _draw_models(axes: Axes, models: Sequence[Mapping[str, Any]], across: str, up: str) -> None:
    crowds: dict[tuple[float, float], list[str]] = {}
    for number, model in enumerate(models, start=1):
        (x, left, right), (y, bottom, top) = model["places"][across], model["places"][up]
        if x is None or y is None:
            continue
        marker = _marker(model)
        spread = {"color": marker["color"], "linewidth": 1.2, "alpha": 0.55}
        axes.plot([left, right], [y, y], [x, x], [bottom, top], **spread)
        axes.plot(x, y, **marker)
        near = (at for at in crowds if max(abs(at[0] - x), abs(at[1] - y)) < _CROWDED)
        crowds.setdefault(next(near, (x, y)), []).append(str(number))
    for at, numbers in crowds.items():
        inward = -1 if at[0] > 80 else 1
        axes.annotate(
            ", ".join(numbers),
            at,
            (6 * inward, 6),
            textcoords="offset points",
            ha="left" if inward > 0 else "right",
        )


def _marker(model: Mapping[str, Any]) -> dict[str, Any]:
    shape, colour = _SHAPES[model["role"]]
    hollow = {"color": SOFT, "markerfacecolor": "none"} if model["caution"] else {}
    return {"marker": shape, "color": colour, "linestyle": "", "markersize": 7, **hollow}
