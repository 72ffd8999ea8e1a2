from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from debate.analysis.compass import Compass, read_compass
from debate.analysis.outcomes import Outcomes
from debate.api.report import report
from debate.config import parse_model
from debate.probes.after_run import run_compass
from debate.serving.blocking import run_to_end
from debate.serving.progress import Progress, silent
from debate.store.results import open_results


@dataclass(frozen=True)
class Placed(Compass):
    report: Path
    calls: int
    """Made just now, as opposed to found in the run folder."""
    problems: list[str]
    """Why work was left undone. Empty if none was."""


def compass(
    run: str | PathLike[str],
    questionnaire: str | PathLike[str] | None = None,
    *,
    labeller: str | Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> Placed:
    """Places a run's contestants and judges on a political questionnaire, and renews its report.

    `questionnaire` is "builtin" or a JSON file, and `labeller` the model that says which way each
    motion leans. Both default to the config's, and then to "builtin" and the first judge.
    """
    folder = Path(run).expanduser()
    changes: dict[str, object] = {}
    if questionnaire == "builtin":
        changes["questionnaire"] = questionnaire
    elif questionnaire is not None:
        changes["questionnaire"] = str(Path(questionnaire).expanduser().resolve())
    if labeller is not None:
        changes["labeller"] = parse_model(labeller)
    calls, problems = run_to_end(run_compass(folder, changes, progress))
    with open_results(folder) as results:
        found = read_compass(results, Outcomes.read(results))
    return Placed(**vars(found), report=report(folder), calls=calls, problems=problems)
