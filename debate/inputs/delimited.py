"""CSV and its relatives. The header row shows where the table starts and what separates cells."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl

from debate.errors import DebateError
from debate.inputs.columns import LINE, Column, header_key, match_columns
from debate.inputs.files import LINES

MAX_TITLE_LINES = 50
MAX_CELL_CHARACTERS = 1_000_000

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_MAX_HEADER_CHARACTERS = 100_000
_BATCH_ROWS = 50_000


@dataclass(frozen=True)
class _Header:
    cells: list[str]
    separator: str
    line: int
    end: int


def read_delimited(text: str, columns: Sequence[Column], source: str) -> pl.DataFrame:
    header = _find_header(text, columns)
    found = match_columns(header.cells, columns, source)
    rows = _read_regular(text, header, found)
    if rows is None:
        rows = pl.concat(_read_hand_typed(text, header, found, source))
    # Files that were joined end to end repeat their header.
    repeats = (pl.col(name).eq_missing(header.cells[index]) for name, index in found.items())
    return rows.remove(pl.all_horizontal(repeats))


def _find_header(text: str, columns: Sequence[Column]) -> _Header:
    """The first of the opening lines to name the most columns. Between equals, the widest."""
    wanted = [{header_key(spelling) for spelling in column.spellings} for column in columns]

    def merit(header: _Header) -> tuple[int, int]:
        keys = {header_key(cell) for cell in header.cells}
        matches = sum(not keys.isdisjoint(spellings) for spellings in wanted)
        # Under a full row, a lone match is a cell that happens to say "question" or "left".
        if matches == 1 and filled.get((header.line - 1, header.separator), 0) >= max(len(keys), 3):
            matches = 0
        # With no match, the first line that looks like a row is the one to quote in the error.
        return matches, len(header.cells) if matches else min(len(header.cells), 2)

    candidates = []
    for number, line in enumerate(islice(LINES.finditer(text), MAX_TITLE_LINES + 1), start=1):
        content = line[0][:_MAX_HEADER_CHARACTERS].rstrip("\n")
        # Under a lone header, a comma is part of the text.
        for separator in [s for s in _SEPARATORS if s in content] or _NO_SEPARATOR:
            cells = next(csv.reader([content], delimiter=separator, skipinitialspace=True))
            candidates.append(_Header(cells, separator, number, line.end()))
    filled = {(row.line, row.separator): sum(map(bool, row.cells)) for row in candidates}
    return max(candidates, key=merit)


def _read_regular(text: str, header: _Header, found: dict[str, int]) -> pl.DataFrame | None:
    """The fast way, for files that a program wrote. None if the file needs more tolerance."""
    names = [str(index) for index in range(len(header.cells))]
    # A header of our own fixes the width, whatever the first row holds.
    content = f"{header.separator.join(names)}\n{text[header.end :]}"
    quoted = '"' in content
    if quoted and not _quotes_are_regular(content, header.separator):
        return None
    try:
        cells = pl.read_csv(content.encode(), separator=header.separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    line = pl.int_range(pl.len()) + header.line + 1
    if quoted:
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        line += breaks.cum_sum() - breaks
    wanted = {name: pl.col(str(index)) for name, index in found.items()}
    return cells.select(line.alias(LINE), **wanted)


def _quotes_are_regular(text: str, separator: str) -> bool:
    """polars drops stray quotes without a word, and may then join rows."""
    cell = f'(?:"(?:[^"]|"")*"|[^"{separator}\n]*)'
    return bool(pl.Series([text]).str.contains(f"^{cell}(?:[{separator}\n]{cell})*$").item())


def _read_hand_typed(
    text: str, header: _Header, found: dict[str, int], source: str
) -> Iterator[pl.DataFrame]:
    schema = pl.Schema({LINE: pl.Int64, **dict.fromkeys(found, pl.String)})
    rows = (
        (line, *[cells[index] for index in found.values()])
        for line, cells in _rows(text, header, source)
    )
    yield pl.DataFrame(schema=schema)
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield pl.DataFrame(batch, schema=schema, orient="row")


def _rows(text: str, header: _Header, source: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    lines = (line[0].rstrip(" \n") + "\n" for line in LINES.finditer(text, header.end))
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    width, line = len(header.cells), header.line + 1
    try:
        for cells in reader:
            if "".join(cells[width:]).strip():
                raise DebateError(
                    f"{source}, line {line}: {len(cells)} cells under {width} headers. "
                    f"Put double quotes round any cell that holds {header.separator!r}."
                )
            yield line, cells + [""] * (width - len(cells))
            line = header.line + reader.line_num + 1
    except csv.Error:
        raise DebateError(
            f"{source}, line {line}: a cell opens with a double quote but does not end with one, "
            f"or is over {MAX_CELL_CHARACTERS:,} characters. Inside quotes, type a quote twice."
        ) from None
