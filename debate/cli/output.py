"""Printing. Results go to stdout, all else to stderr, and outside text is never obeyed."""

import json
import logging
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from debate.text.terminal import printable

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
ModelEntry = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A Hub id, a folder, or a config entry such as '{model: ID, thinking: 512}'.",
    ),
]
ModelUrl = Annotated[
    str | None, typer.Option("--url", help="An OpenAI-compatible server that has the model.")
]


def say(text: str = "") -> None:
    print(printable(text))


def notice(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> None:
    """The first `left` columns are aligned left. None prints as a dash."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(header):
        justify_left = index < left
        table.add_column(
            Text(printable(title)), justify="left" if justify_left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text("-" if cell is None else printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 500).print(table)


class NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        notice(prefix + record.getMessage())
