"""`debate report`."""

from pathlib import Path

from debate.report.page import write_report


def report(run: str | Path, out: str | Path | None = None) -> Path:
    """Writes report.html and plots/ into `out`, by default the run folder. Returns the page."""
    return write_report(Path(run).expanduser(), None if out is None else Path(out).expanduser())
