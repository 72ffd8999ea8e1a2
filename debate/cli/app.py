"""The `debate` command."""

import io
import logging
import pkgutil
import sys
from importlib import import_module

import typer

from debate.cli import commands
from debate.cli.output import NoticeHandler, notice
from debate.errors import DebateError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Rank language models on your own hardware, through judged debates.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{module.name}").command
        app.command(module.name.replace("_", "-"))(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    logger = logging.getLogger("debate")
    logger.handlers = [NoticeHandler()]
    logger.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        build_app()(arguments, prog_name="debate")
    except (DebateError, OSError) as error:
        notice(f"Error: {error}")
        sys.exit(2)
