"""What `run` and `judge` return."""

from dataclasses import dataclass
from pathlib import Path

from debate.analysis.standings import Standings
from debate.api.report import report
from debate.api.standings import standings
from debate.tournament.runs import Played


@dataclass(frozen=True)
class Outcome:
    folder: Path
    standings: Standings
    report: Path
    calls: int
    """Made just now, as opposed to found in the run folder."""
    problems: list[str]
    """Why work was left undone. Empty if none was."""


def conclude(folder: Path, played: Played) -> Outcome:
    return Outcome(folder, standings(folder), report(folder), played.calls, played.problems)
