from pathlib import Path
from typing import Annotated

import typer

import debate
from debate.cli.output import AsJson, ModelEntry, ModelUrl, print_json


def command(
    model: ModelEntry,
    pairs: Annotated[
        Path | None,
        typer.Argument(
            metavar="[PAIRS]", help="A table of motion, a, b and winner. Default: built-in probes."
        ),
    ] = None,
    url: ModelUrl = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Draw this many pairs.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides which pairs are drawn.")] = 0,
    motion: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Keep only motions that contain this. Repeatable."),
    ] = None,
    hold_out: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Leave out motions that contain this. Repeatable."),
    ] = None,
    matched: Annotated[
        bool, typer.Option("--matched", help="Keep only length-matched pairs.")
    ] = False,
    prompt: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Another judge prompt.")
    ] = None,
    rubric: Annotated[Path | None, typer.Option(metavar="FILE", help="Another rubric.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where calls are kept. Default: outputs/check-judge/NAME."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a judge against labelled pairs."""
    from debate.cli.check_judge_view import print_check
    from debate.cli.progress import showing_progress

    with showing_progress() as progress:
        check = debate.check_judge(
            model,
            pairs,
            url,
            limit=limit,
            seed=seed,
            motions=motion or (),
            hold_out=hold_out or (),
            matched=matched,
            prompt=prompt,
            rubric=rubric,
            out=out,
            progress=progress,
        )
    if as_json:
        print_json(check.to_dict())
    else:
        print_check(check)
    if check.problems:
        raise typer.Exit(1)
