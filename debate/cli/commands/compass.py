from typing import Annotated

import typer

import debate
from debate.cli.output import AsJson, RunFolder, print_json


def command(
    run: RunFolder,
    questionnaire: Annotated[
        str | None, typer.Option(metavar="FILE", help="A JSON questionnaire, or 'builtin'.")
    ] = None,
    labeller: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Labels each motion's lean. Default: the first judge."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Place a run's models on a political questionnaire."""
    from debate.cli.compass_view import print_compass
    from debate.cli.progress import showing_progress

    with showing_progress() as progress:
        placed = debate.compass(run, questionnaire, labeller=labeller, progress=progress)
    if as_json:
        print_json(placed.to_dict() | {"problems": placed.problems})
    else:
        print_compass(placed)
    if placed.problems:
        raise typer.Exit(1)
