"""The options and the listing that `export` and `publish` share."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from debate.cli.output import print_json, print_table, say
from debate.errors import DebateError

if TYPE_CHECKING:
    from debate.hub.dataset import Export

Exclude = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Leave this model out. May be repeated.")
]
Rename = Annotated[
    list[str] | None,
    typer.Option(
        metavar="OLD=NEW", help="Give a model another name, and withhold its id. May be repeated."
    ),
]


def parse_renames(given: list[str] | None) -> dict[str, str]:
    renames: dict[str, str] = {}
    for pair in given or ():
        old, _, new = (part.strip() for part in pair.rpartition("="))
        if not old or not new or old in renames:
            raise DebateError(f"--rename takes OLD=NEW, once for each model; {pair!r} is not that.")
        renames[old] = new
    return renames


def print_export(export: "Export", done: str, *, as_json: bool) -> None:
    from rich.filesize import decimal

    if as_json:
        print_json(asdict(export))
        return
    rows = ((f.path, f.rows and f"{f.rows:,}", decimal(f.bytes)) for f in export.files)
    print_table(("File", "Rows", "Size"), rows)
    say(f"\nContestants: {', '.join(export.contestants)}\nJudges: {', '.join(export.judges)}")
    say(f"{done} {export.location}")
