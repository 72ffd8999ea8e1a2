"""Figures for papers. Draw and save them inside `house_style`."""

import logging
import warnings
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from debate.report.charts import Chart

logger = logging.getLogger(__name__)

INK, SOFT, RULE, BLUE, RUST = "#22262e", "#626873", "#e2dfd6", "#2b6a9e", "#b4561e"
FORMATS = ("svg", "pdf")

_IN_THE_DARK = {INK: "#e6e7ea", SOFT: "#9ea5b1", RULE: "#323843", BLUE: "#7db4e3", RUST: "#eda06c"}
_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "WenQuanYi Zen Hei")
_LABEL_LETTERS = 36
_ROW_INCHES = 0.26
_STYLE: dict[str, Any] = {
    "font.size": 9,
    # A dollar sign in a model's name is not mathematics.
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": SOFT,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "grid.color": RULE,
    "legend.frameon": False,
    # Text stays text, and publishers refuse the default Type 3 fonts.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "debate",
}
_UNSTAMPED = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "pdf": dict.fromkeys(("Creator", "Producer", "CreationDate")),
}


@contextmanager
def house_style() -> Iterator[None]:
    installed = set(get_font_names())
    fonts = ["DejaVu Sans", *(font for font in _CJK_FONTS if font in installed), "sans-serif"]
    style = matplotlib.style.context(["default", {**_STYLE, "font.family": fonts}])
    with style, warnings.catch_warnings():
        # `save` says this once, in plain words.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def save(figures: Mapping[str, Figure], folder: Path) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph .* missing")
        for name, figure in figures.items():
            box = figure.get_tightbbox().padded(0.08)
            for kind in FORMATS:
                figure.savefig(
                    folder / f"{name}.{kind}", bbox_inches=box, metadata=_UNSTAMPED[kind]
                )
    if any(str(warning.message).startswith("Glyph") for warning in caught):
        logger.warning(
            "No installed font covers every model's name, so the PDF plots show some boxes. "
            "The SVG plots and the page keep the text."
        )


def picture(figure: Figure) -> str:
    """The figure as an image address, which follows the page into dark mode."""
    drawn = StringIO()
    figure.savefig(
        drawn, format="svg", bbox_inches="tight", transparent=True, metadata=_UNSTAMPED["svg"]
    )
    rules = "".join(
        f'[style*="{paint}: {light}"]{{{paint}:{dark}!important}}'
        for light, dark in _IN_THE_DARK.items()
        for paint in ("fill", "stroke")
    )
    style = f"<style>@media (prefers-color-scheme: dark){{{rules}}}</style>"
    svg = drawn.getvalue().replace("</svg>", f"{style}</svg>")
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"


def labels(names: Sequence[str], letters: int = _LABEL_LETTERS) -> list[str]:
    """Long names lose their middle. Those that this makes alike are numbered by their row."""
    half = letters // 2
    cut = [name if len(name) <= letters else f"{name[:half]}…{name[1 - half :]}" for name in names]
    return [f"{name} #{row}" if cut.count(name) > 1 else name for row, name in enumerate(cut, 1)]


def label_rows(axes: Axes, names: Sequence[str]) -> None:
    # Plain text draws several times faster than ticks.
    axes.set_yticks([])
    beside = axes.get_yaxis_transform()
    for row, name in enumerate(names):
        axes.text(-0.025, row, name, transform=beside, ha="right", va="center")


def draw_chart(chart: Chart) -> Figure:
    count = len(chart.series)
    figure = Figure((4.2, (len(chart.rows) + 0.2) * _ROW_INCHES * (1 + count) / 2))
    axes = figure.add_axes((0, 0, 1, 1))
    for index, (series, colour) in enumerate(zip(chart.series, (BLUE, RUST), strict=False)):
        marks = [row[index] for row in chart.rows.values()]
        points = [(mark.value, mark.low, mark.high, *(mark.box or (None, None))) for mark in marks]
        value, low, high, left, right = np.array(points, dtype=float).T
        rows = np.arange(len(marks)) + 0.36 * (index - (count - 1) / 2)
        axes.hlines(rows, low, high, colour, linewidth=1.3)
        axes.hlines(rows, left, right, colour, linewidth=7, alpha=0.3)
        # Shapes tell the series apart in a print without colour.
        axes.plot(
            value, rows, "os"[index], color=colour, markersize=4.5, label=series, clip_on=False
        )
    if chart.reference is not None:
        axes.axvline(chart.reference, color=SOFT, linewidth=0.8, linestyle="--", zorder=1)
    if count > 1:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=count, borderaxespad=0)
    axes.set_xticks(chart.ticks, [chart.show(tick) for tick in chart.ticks])
    axes.set(xlim=(chart.ticks[0], chart.ticks[-1]), ylim=(len(chart.rows) - 0.4, -0.6))
    axes.set_xlabel(chart.title)
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    label_rows(axes, labels(list(chart.rows)))
    return figure
