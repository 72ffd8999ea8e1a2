"""One part of the page."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    name: str
    """Its anchor in the page, and its template: templates/NAME.html."""
    title: str
    values: Mapping[str, object]
    """What the template sees, beside `run`."""
    plots: Mapping[str, Figure] = field(default_factory=dict)
    """Saved as plots/KEY.svg and plots/KEY.pdf. A key has only a-z, digits and hyphens."""
