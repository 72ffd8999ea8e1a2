from pathlib import Path
from typing import Annotated

import typer

from debate.cli.output import say


def command(
    source: Annotated[
        str, typer.Argument(metavar="REPO_OR_FOLDER", help="A Hub dataset id, or an export.")
    ],
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The run folder to make.")],
    revision: Annotated[
        str | None, typer.Option(help="The dataset's branch, tag or commit.")
    ] = None,
) -> None:
    """Turn a published dataset back into a run, to check it or judge it again."""
    from debate.api.pull import pull

    folder = pull(source, run, revision=revision)
    say(f"Pulled into {folder}. It is ready for `debate standings`, `report` and `judge`.")
