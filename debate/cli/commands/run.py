from pathlib import Path
from typing import Annotated

import typer

import debate


def command(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A YAML config.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder; outputs/NAME by default.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the config and show the work; run nothing.")
    ] = False,
    smoke: Annotated[
        bool, typer.Option("--smoke", help="Take two motions through every model; keep the calls.")
    ] = False,
) -> None:
    """Run or resume a tournament."""
    from debate.cli.outcome_view import print_forecast, print_outcome
    from debate.cli.progress import showing_progress
    from debate.tournament.forecast import Forecast

    with showing_progress() as progress:
        result = debate.run(config, out, dry_run=dry_run, smoke=smoke, progress=progress)
    if isinstance(result, Forecast):
        print_forecast(result)
    else:
        print_outcome(result)
