"""The raw rows of a motion source. Tables and datasets import their libraries only when read."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from debate.config import MotionSource
from debate.errors import DebateError
from debate.inputs.columns import Column, MissingColumnError, header_key, match_columns
from debate.inputs.files import check_file, read_text
from debate.inputs.motion_wording import INFO_LABEL

MAX_ROWS = 200_000
MAX_BYTES = 200_000_000

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet", ".pq"}

_MOTION_HEADERS = (
    *("motion", "motions", "motion_text", "resolution", "proposition", "question", "statement"),
    *("claim", "topic", "topics", "text", "辩题", "論題"),
)
_INFO_HEADERS = ("info", "info_slide", "slide", "information_slide", "context")


class Row(NamedTuple):
    line: int
    motion: str
    info: str = ""


def file_rows(path: Path, column: str | None) -> list[Row]:
    check_file(path, MAX_BYTES)
    if path.suffix.lower() not in TABLE_SUFFIXES and column is None:
        lines = read_text(path).split("\n")
        # Excel's "Text" format is a table too, and shows it by the tabs in its header.
        headers = [header_key(cell) for cell in lines[0].split("\t")]
        if len(headers) == 1 or set(headers).isdisjoint(map(header_key, _MOTION_HEADERS)):
            return _text_rows(lines, path)
    from debate.inputs.table import read_table

    try:
        table = read_table(path, _columns(column), max_bytes=MAX_BYTES, max_rows=MAX_ROWS)
    except MissingColumnError as error:
        raise DebateError(
            f"{error} Name the right one with `column`, or save a list with no header as .txt."
        ) from None
    return [Row(*row) for row in table.fill_null("").iter_rows()]


def dataset_rows(source: MotionSource, folder: Path | None) -> tuple[list[Row], str | None]:
    """The rows of a dataset in a folder or on the Hub, and the Hub commit that was read."""
    import datasets

    from debate.inputs.hub_access import dataset_commit, hub_errors

    name = source.source
    commit = None if folder else dataset_commit(name, source.revision, max_bytes=MAX_BYTES)
    with hub_errors(name):
        try:
            location = str(folder.resolve()) if folder else name
            dataset = datasets.load_dataset(location, split=source.split, revision=commit)
        except (
            ValueError,
            RuntimeError,
            FileNotFoundError,
            datasets.exceptions.DatasetsError,
        ) as e:
            raise DebateError(f"Cannot load the dataset {name}: {e.__cause__ or e}") from None
    _check_count(len(dataset), name)
    headers = dataset.column_names
    try:
        found = match_columns(headers, _columns(source.column), f"The dataset {name}")
    except MissingColumnError as error:
        raise DebateError(f"{error} Name the right one with `column`.") from None
    columns = [dataset.data.column(headers[index]).to_pylist() for index in found.values()]
    if any(not isinstance(cell, str | None) for cell in columns[0]):
        raise DebateError(f"The column {headers[found['motion']]!r} of {name} is not text.")
    cells = ([str(cell or "") for cell in row] for row in zip(*columns, strict=True))
    return [Row(number, *row) for number, row in enumerate(cells, start=1)], commit


def _columns(column: str | None) -> list[Column]:
    info = tuple(header for header in _INFO_HEADERS if header != (column or "").lower())
    motion = (column,) if column else _MOTION_HEADERS
    return [Column("motion", motion), Column("info", info, required=False)]


def _check_count(rows: int, source: object) -> None:
    if rows > MAX_ROWS:
        raise DebateError(f"{source} has {rows:,} rows. The limit is {MAX_ROWS:,}.")


def _text_rows(lines: list[str], path: Path) -> list[Row]:
    stripped = enumerate(map(str.strip, lines), start=1)
    filled = {n: line for n, line in stripped if line and line.split()[0].strip("#")}
    _check_count(len(filled), path)
    slides = {n for n, line in filled.items() if INFO_LABEL.match(line) and "otion:" not in line}
    info: dict[int, list[str]] = {}
    for slide, owner in _slide_owners(list(filled), slides, path):
        info.setdefault(owner, []).append(INFO_LABEL.sub("", filled[slide]))
    motions = ((n, line) for n, line in filled.items() if n not in slides)
    return [Row(n, line, " ".join(info.get(n, ()))) for n, line in motions]


def _slide_owners(lines: list[int], slides: set[int], path: Path) -> Iterator[tuple[int, int]]:
    """A slide's motion is the one line that it touches, or else the file's habit decides."""
    for before, line, after in zip([0, *lines], lines, [*lines[1:], 0], strict=False):
        if line not in slides:
            continue
        near = [n for n in (before, after) if n and n not in slides]
        touching = [n for n in near if abs(n - line) == 1]
        first, last = lines[0] in slides, lines[-1] in slides
        if len(touching) == 1:
            yield line, touching[0]
        elif first != last and (owner := after if first else before) in near:
            yield line, owner
        else:
            raise DebateError(
                f"{path}, line {line}: which motion is this info slide for? Put the two on "
                "neighbouring lines, with a blank line above and below them."
            )
