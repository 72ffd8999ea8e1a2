from pathlib import Path
from typing import Annotated

import typer

import debate
from debate.cli.output import RunFolder, say


def command(
    run: RunFolder,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write here, not in the run folder.")
    ] = None,
) -> None:
    """Write a run's report.html and its plots."""
    say(str(debate.report(run, out)))
