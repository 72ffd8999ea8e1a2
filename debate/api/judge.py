from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from debate.api.outcome import Outcome, conclude
from debate.config import parse_model
from debate.config.league import check_judge_settings
from debate.errors import DebateError
from debate.serving.blocking import run_to_end
from debate.serving.progress import Progress, silent
from debate.tournament.runs import Played, add_judge, remove_judge


def judge(
    run: str | PathLike[str],
    model: str | Mapping[str, Any],
    url: str | None = None,
    *,
    remove: bool = False,
    progress: Progress = silent,
) -> Outcome:
    """Has one more judge score a run's debates. It stays on the panel in later runs.

    `model` is a Hub id, a folder or a config entry. `remove` hides a judge added this way.
    """
    folder, entry = Path(run).expanduser(), parse_model(model, url)
    if remove:
        remove_judge(folder, entry.name)
        return conclude(folder, Played(0, []))
    try:
        check_judge_settings(entry)
    except ValueError as error:
        raise DebateError(str(error)) from None
    return conclude(folder, run_to_end(add_judge(folder, entry, progress)))
