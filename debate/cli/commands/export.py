from pathlib import Path
from typing import Annotated

import typer

from debate.cli.export_view import Exclude, Rename, parse_renames, print_export
from debate.cli.output import AsJson, RunFolder


def command(
    run: RunFolder,
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A new folder, or an earlier export.")
    ],
    exclude: Exclude = None,
    rename: Rename = None,
    as_json: AsJson = False,
) -> None:
    """Write a run as a dataset folder, and list what it holds."""
    from debate.api.export import export

    written = export(run, folder, exclude=exclude or (), rename=parse_renames(rename))
    print_export(written, "Exported to", as_json=as_json)
