"""Numbers as a reader would write them. A missing number is a dash."""

from debate.ratings.notes import counted, listed

DASH = "\u2013"


def number(value: float | None, digits: int = 0) -> str:
    return DASH if value is None else f"{value:z.{digits}f}".replace("-", "\u2212")


def decimal(value: float | None) -> str:
    return number(value, 2)


def total(value: float | None) -> str:
    return DASH if value is None else f"{value:,.0f}"


def percent(share: float | None) -> str:
    """Only none is 0%, and only all is 100%."""
    if share is None:
        return DASH
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{number(100 * share)}%"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


FILTERS = {
    write.__name__: write for write in (number, decimal, total, percent, counted, duration, listed)
}
