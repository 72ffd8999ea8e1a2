"""Estimates with intervals, a row each. The page and the plot files draw the same chart."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from matplotlib.ticker import MaxNLocator

from debate.report.wording import number


@dataclass(frozen=True)
class Mark:
    value: float | None
    low: float | None = None
    high: float | None = None
    box: tuple[float, float] | None = None
    note: str | None = None
    """Printed beside the value, in place of the interval."""


@dataclass(frozen=True)
class Chart:
    title: str
    rows: Mapping[str, Sequence[Mark]]
    """For each label, one mark for each of `series`."""
    series: Sequence[str] = ("",)
    reference: float | None = None
    limits: tuple[float, float] | None = None
    show: Callable[[float | None], str] = number

    @cached_property
    def ticks(self) -> list[float]:
        """Round numbers, of which the first and last are the ends of the axis."""
        marks = [mark for row in self.rows.values() for mark in row]
        drawn = [
            self.reference,
            *(at for mark in marks for at in (mark.value, mark.low, mark.high)),
        ]
        spanned = self.limits or [at for at in drawn if at is not None] or [0.0]
        low, high = min(spanned), max(spanned)
        if self.show(low) == self.show(high):
            low, high = low - 2, high + 2
        locator = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=self.show is number)
        return [float(tick) for tick in locator.tick_values(low, high)]

    def across(self, value: float) -> str:
        return f"{(value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):.2%}"
