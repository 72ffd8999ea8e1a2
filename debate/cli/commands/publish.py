from typing import Annotated

import typer

from debate.cli.export_view import Exclude, Rename, parse_renames, print_export
from debate.cli.output import AsJson, RunFolder


def command(
    run: RunFolder,
    repo: Annotated[str, typer.Argument(metavar="REPO", help="A Hub dataset id: owner/name.")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone read it.")] = False,
    exclude: Exclude = None,
    rename: Rename = None,
    as_json: AsJson = False,
) -> None:
    """Upload a run to the Hugging Face Hub, privately unless --public is given."""
    from debate.api.publish import publish

    sent = publish(run, repo, public=public, exclude=exclude or (), rename=parse_renames(rename))
    print_export(sent, f"Published {'publicly' if public else 'privately'} at", as_json=as_json)
