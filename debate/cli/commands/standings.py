from typing import Annotated

import typer

import debate
from debate.cli.output import AsJson, RunFolder, print_json
from debate.cli.standings_view import Against, print_standings


def command(
    run: RunFolder,
    judge: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use this judge alone, not the panel.")
    ] = None,
    against: Against = None,
    as_json: AsJson = False,
) -> None:
    """Show the standings of a run, finished or not."""
    result = debate.standings(run, judge, against)
    if as_json:
        print_json(result.to_dict())
    else:
        print_standings(result)
