from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from debate.api.outcome import Outcome, conclude
from debate.config import load_config
from debate.probes import after_run
from debate.serving.blocking import run_to_end
from debate.serving.progress import Progress, silent
from debate.tournament.forecast import Forecast
from debate.tournament.runs import rehearse_tournament, run_tournament


def run(
    config: str | PathLike[str] | Mapping[str, Any],
    out: str | PathLike[str] | None = None,
    *,
    dry_run: bool = False,
    smoke: bool = False,
    progress: Progress = silent,
) -> Outcome | Forecast:
    """Runs or resumes a tournament, making only the calls that its folder lacks.

    `config` is a YAML file or a mapping of the same shape, and `out` defaults to outputs/NAME.
    `dry_run` returns a forecast and changes nothing. `smoke` plays only the first two motions.
    """
    settings = load_config(config)
    folder = Path("outputs", settings.name) if out is None else Path(out).expanduser()
    if dry_run:
        return run_to_end(rehearse_tournament(settings, folder, smoke=smoke, probes=after_run))
    playing = run_tournament(settings, folder, progress, smoke=smoke, probes=after_run)
    return conclude(folder, run_to_end(playing))
