from typing import Annotated

import typer

import debate
from debate.cli.output import ModelEntry, ModelUrl, RunFolder


def command(
    run: RunFolder,
    model: ModelEntry,
    url: ModelUrl = None,
    remove: Annotated[
        bool, typer.Option("--remove", help="Hide a judge that this command added, by name.")
    ] = False,
) -> None:
    """Have one more judge score a run's debates."""
    from debate.cli.outcome_view import print_outcome
    from debate.cli.progress import showing_progress

    with showing_progress() as progress:
        outcome = debate.judge(run, model, url, remove=remove, progress=progress)
    print_outcome(outcome)
