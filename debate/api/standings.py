"""`debate standings`."""

from pathlib import Path

from debate.analysis.outcomes import Outcomes
from debate.analysis.standings import Standings, debate_standings
from debate.store.results import open_results


def standings(run: str | Path, judge: str | None = None, against: str | None = None) -> Standings:
    """The standings of a run, finished or not, by the whole panel or by one `judge`.

    `against` names a model, and adds each other model's difference from it.
    """
    with open_results(Path(run).expanduser()) as results:
        outcomes = Outcomes.read(results)
    return debate_standings(outcomes, judge, against)
