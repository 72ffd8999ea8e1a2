"""The one reader for tabular input: CSV, TSV, JSON, JSON Lines and Parquet.

votes = read_table(path, [Column("a", ("model_a", "left")), Column("weight", required=False)])
raise DebateError(f"{locate(path, votes[LINE][0])}: ...")
"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import polars as pl

from debate.errors import DebateError
from debate.inputs.columns import LINE, Column, match_columns
from debate.inputs.delimited import read_delimited
from debate.inputs.files import check_file, read_text
from debate.inputs.records import read_records

__all__ = ["LINE", "MAX_BYTES", "MAX_ROWS", "Column", "locate", "read_table"]

MAX_BYTES = 2_000_000_000
MAX_ROWS = 20_000_000

_PADDING = " \t\r\n\0"
_JSON = {".json", ".jsonl", ".ndjson"}
_PARQUET = {".parquet", ".pq"}


def read_table(
    path: str | PathLike[str],
    columns: Sequence[Column],
    *,
    max_bytes: int = MAX_BYTES,
    max_rows: int = MAX_ROWS,
) -> pl.DataFrame:
    """`LINE` (for `locate`), then each of `columns` that the file has, under its `name`.

    Cells are trimmed strings in Unicode's composed form, and null where blank. Rows that are blank
    in every wanted column are dropped, so the frame may be empty.
    """
    path = Path(path).expanduser()
    check_file(path, max_bytes)
    if path.suffix.lower() in _PARQUET:
        rows = _read_parquet(path, columns, max_rows)
    elif (text := read_text(path)).isspace() or not text:
        raise DebateError(f"{path} is empty.")
    elif path.suffix.lower() in _JSON:
        rows = read_records(text, columns, str(path), _unit(path))
    else:
        rows = read_delimited(text, columns, str(path))
    rows = rows.with_columns(map(_tidy, rows.drop(LINE)))
    rows = rows.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))
    _check_height(path, rows.height, max_rows)
    return rows


def locate(path: str | PathLike[str], line: int) -> str:
    """Such as "votes.csv, line 12", or "votes.parquet, row 11" for a file without lines."""
    return f"{path}, {_unit(Path(path))} {line}"


def _tidy(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars(_PADDING)
    # Composing is the slowest step of a large read, and ASCII never needs it.
    if not cells.str.len_bytes().equals(cells.str.len_chars()):
        cells = cells.str.strip_chars().str.normalize("NFC")
    return cells.replace("", None)


def _unit(path: Path) -> str:
    return "row" if path.suffix.lower() in {".json", *_PARQUET} else "line"


def _check_height(path: Path, height: int, max_rows: int) -> None:
    if height > max_rows:
        raise DebateError(f"{path} has {height:,} rows. The limit is {max_rows:,}.")


def _read_parquet(path: Path, columns: Sequence[Column], max_rows: int) -> pl.DataFrame:
    try:
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        schema = scan.collect_schema()
        found = match_columns(schema.names(), columns, str(path))
        _check_height(path, scan.select(pl.len()).collect().item(), max_rows)
        cells = {}
        for name, index in found.items():
            kind = schema.dtypes()[index]
            if kind.is_nested():
                raise DebateError(f"{path}: {schema.names()[index]!r} must hold single values.")
            cell = pl.nth(index).fill_nan(None) if kind.is_float() else pl.nth(index)
            cells[name] = cell.cast(pl.String)
        return scan.select(pl.int_range(1, pl.len() + 1).alias(LINE), **cells).collect()
    except (pl.exceptions.PolarsError, OSError) as error:
        problem = str(error).splitlines()[0]
        raise DebateError(f"Cannot read {path} as Parquet: {problem}") from None
