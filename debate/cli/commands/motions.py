from typing import Annotated

import typer

from debate.cli.output import AsJson, print_json, say


def command(
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="builtin, a file, or a Hub dataset id.")
    ] = "builtin",
    split: Annotated[str, typer.Option(help="The dataset's split.")] = "train",
    column: Annotated[str | None, typer.Option(help="The column that holds the motions.")] = None,
    revision: Annotated[
        str | None, typer.Option(help="The dataset's branch, tag or commit.")
    ] = None,
    count: Annotated[int | None, typer.Option(help="Draw this many, as a run would.")] = None,
    seed: Annotated[int, typer.Option(help="The seed for --count.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List the motions that a source yields."""
    from debate.api.motions import motions

    found = motions(source, split=split, column=column, revision=revision, count=count, seed=seed)
    if as_json:
        print_json(found)
        return
    for motion in found:
        say(
            f"\n{motion['motion']}\n  Info: {motion['info']}\n"
            if motion["info"]
            else motion["motion"]
        )
