"""JSON and JSON Lines as rows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any

import polars as pl
from pydantic_core import from_json

from debate.errors import DebateError
from debate.inputs.columns import LINE, Column, header_key, match_columns
from debate.inputs.files import LINES

_BATCH_ROWS = 20_000


def read_records(text: str, columns: Sequence[Column], source: str, unit: str) -> pl.DataFrame:
    """`unit` is what errors call a row. A bare string is a value of the first column."""
    wanted = {header_key(spelling) for column in columns for spelling in column.spellings}
    records = _numbered(text, source, unit)
    keys: dict[str, None] = {}
    parts = [pl.DataFrame(schema={LINE: pl.Int64})]
    while batch := list(islice(records, _BATCH_ROWS)):
        lines = [line for line, _ in batch]
        rows = [row if type(row) is dict else _bare(row, columns[0]) for _, row in batch]
        keys |= {key: None for row in rows for key in row}
        part = [pl.Series(LINE, lines, pl.Int64)]
        for key in (key for key in keys if header_key(key) in wanted):
            values = [row.get(key) for row in rows]
            part.append(pl.Series(f".{key}", [_cell(value) for value in values], pl.String))
            if nested := [n for n, v in zip(lines, values, strict=True) if type(v) in (list, dict)]:
                raise DebateError(f"{source}, {unit} {nested[0]}: {key!r} must be a single value.")
        parts.append(pl.DataFrame(part))
    if not keys:
        raise DebateError(f"{source} has no rows.")
    # Records that were typed by hand may spell one key in several ways.
    spellings: dict[str, list[str]] = {}
    for key in keys:
        spellings.setdefault(header_key(key), []).append(key)
    groups = list(spellings.values())
    found = match_columns([group[0] for group in groups], columns, source)
    merged = {name: pl.coalesce(f".{key}" for key in groups[i]) for name, i in found.items()}
    return pl.concat(parts, how="diagonal").select(LINE, **merged)


def _bare(value: object, column: Column) -> dict[str, Any]:
    return {column.spellings[0]: value}


def _cell(value: object) -> str | None:
    if value is None or type(value) is str:
        return value
    # NaN is how pandas writes an empty cell.
    return None if value != value else str(value).lower()


def _numbered(text: str, source: str, unit: str) -> Iterator[tuple[int, Any]]:
    filled = ((n, line[0]) for n, line in enumerate(LINES.finditer(text), 1) if line[0].strip())
    if not _one_record_a_line(text):
        try:
            document = from_json(text)
        except ValueError as error:
            raise DebateError(f"{source} is not valid JSON: {error}.") from None
        yield from enumerate(_records(document), start=1)
        return
    for count, (number, line) in enumerate(filled, start=1):
        try:
            yield number if unit == "line" else count, from_json(line)
        except ValueError as error:
            problem = str(error).replace("line 1 ", "").replace(" at line 2 column 0", "")
            raise DebateError(f"{source}, line {number}: not valid JSON: {problem}.") from None


def _one_record_a_line(text: str) -> bool:
    """Told from the content, since either form is saved under either extension."""
    opening = list(islice(re.finditer(r"\S[^\n]*", text), 2))
    if len(opening) == 2:
        with suppress(ValueError):
            from_json(opening[0][0])
            return True
    return False


def _records(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return [document]
    lists = [value for value in document.values() if isinstance(value, list)]
    if len(lists) == len(document) and not any(isinstance(v, dict) for c in lists for v in c[:1]):
        if len(lists) == 1:
            return lists[0]
        return [dict(zip(document, row, strict=True)) for row in zip_longest(*lists)]
    if len(lists) == 1 and (len(document) == 1 or any(isinstance(v, dict) for v in lists[0][:1])):
        return lists[0]
    # What pandas writes by default: each column maps row labels to values.
    if all(isinstance(value, dict) for value in document.values()):
        labels = next(iter(document.values()))
        return [{key: cells.get(label) for key, cells in document.items()} for label in labels]
    return [document]
