from pathlib import Path
from typing import Annotated

import typer

import debate
from debate.cli.output import AsJson, print_json
from debate.cli.standings_view import Against, print_ranking


def command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A CSV, TSV, JSON, JSONL or Parquet file.")
    ],
    a: Annotated[
        str | None, typer.Option("--a", metavar="COLUMN", help="In place of model_a or left.")
    ] = None,
    b: Annotated[
        str | None, typer.Option("--b", metavar="COLUMN", help="In place of model_b or right.")
    ] = None,
    winner: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="In place of winner.")
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Cluster intervals by this, such as prompt or voter."),
    ] = None,
    anchor: Annotated[
        str | None, typer.Option(metavar="NAME", help="Fix this model at 1000.")
    ] = None,
    against: Against = None,
    as_json: AsJson = False,
) -> None:
    """Rate any file of pairwise results."""
    result = debate.rate(
        file, a=a, b=b, winner=winner, cluster=cluster, anchor=anchor, against=against
    )
    if as_json:
        print_json(result.to_dict())
    else:
        print_ranking(result)
