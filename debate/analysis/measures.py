"""What the judge audit measures."""

from typing import Literal, NamedTuple

from debate.ratings.intervals import ALPHA, Estimate

BIASES = ("side", "first_rate", "position", "length", "own_model", "own_family")
FLAG_LEVEL = ALPHA / len(BIASES)
"""Keeps a fair judge's chance of being accused of anything under `ALPHA`."""

_STYLES = {"share": ".0%", "points": "+z.0f", "log-odds": "+z.2f", "correlation": "z.2f"}


class Measure(NamedTuple):
    label: str
    unit: Literal["share", "points", "log-odds", "correlation"]
    neutral: float | None
    """What a judge without the bias would show."""

    def format(self, value: float) -> str:
        return format(value, _STYLES[self.unit])


MEASURES = {
    "pro_rate": Measure("Pro's share of points", "share", 0.5),
    "side": Measure("Rating points for arguing pro", "points", 0),
    "first_rate": Measure("Calls that chose the speech shown first", "share", 0.5),
    "flip_rate": Measure("Debates whose two orders chose different speeches", "share", None),
    "position": Measure("Log-odds for being shown first", "log-odds", 0),
    "order_agreement": Measure("Rank correlation between the two orders", "correlation", None),
    "longer_rate": Measure("The longer side's share of points", "share", 0.5),
    "length": Measure("Rating points for 10% more words from the same model", "points", 0),
    "unscored_rate": Measure("Debates left unscored", "share", None),
    "own_model": Measure("Rating points for its own model, beyond other judges", "points", 0),
    "own_family": Measure("Rating points for its own family, beyond other judges", "points", 0),
}


class Figure(NamedTuple):
    measure: str
    n: int
    estimate: Estimate
    obstacle: str | None = None

    @property
    def flagged(self) -> bool:
        p = self.estimate.p
        return self.measure in BIASES and p is not None and p < FLAG_LEVEL

    def __str__(self) -> str:
        """Such as "61% (55% to 67%)"."""
        value, low, high, _ = self.estimate
        show = MEASURES[self.measure].format
        if value is None:
            return "not measured"
        if low is None or high is None:
            return show(value)
        return f"{show(value)} ({show(low)} to {show(high)})"
