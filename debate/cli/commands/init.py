from pathlib import Path
from typing import Annotated

import typer

import debate
from debate.cli.output import say


def command(
    path: Annotated[Path, typer.Argument(metavar="[FILE]")] = Path("league.yaml"),
) -> None:
    """Write a commented starter config."""
    written = debate.init(path)
    say(f"Wrote {written}. Edit it, or try it as it is: debate run {written}")
