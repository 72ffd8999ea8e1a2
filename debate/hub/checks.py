"""Reading a stranger's tables: nothing is stored until all of them make sense together."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from debate.config.league import MAX_CONTESTANTS, MAX_JUDGES
from debate.errors import DebateError
from debate.hub.tables import ORDERS, SCHEMAS, Snapshot, table_path
from debate.inputs.files import check_file
from debate.store.manifest import Manifest

MAX_ROWS = 50_000_000
MAX_BYTES = 10_000_000_000
"""Of a download, and of one table's text once unpacked."""

_MAX_INTEGER = 2**36
_MAX_LOG_ODDS = 1_000_000
_NULLABLE = {
    "debates": "^forfeit$",
    "judgements": "^(score|error|(pro|con)_first_.*)$",
    "findings": "^(model|role|motion|debate)$",
}
_KEYS = {
    "motions": [["motion"], ["text", "info"]],
    "debates": [["debate"], ["motion", "pro", "con"]],
    "speeches": [["speech"]],
    "turns": [["debate", "turn", "side"]],
    "judgements": [["judge", "debate"]],
    "timings": [["model", "role"]],
}
_CHOICES = {
    "side": ["pro", "con"],
    "forfeit": ["pro", "con", "both"],
    "fit": ["unaided", "trimmed", "continued", "short", "forfeit"],
    "role": ["contestant", "judge"],
    **{f"{order}_winner": ["A", "B"] for order in ORDERS},
}
_HOMES = {"motion": "motions", "debate": "debates", "speech": "speeches"}

Fault = tuple[pl.Expr, str]


def read_snapshot(manifest: Manifest, files: Mapping[str, Path], source: str) -> Snapshot:
    """`files` has the path of each table that the dataset holds."""
    if problem := next(_manifest_problems(manifest), None):
        raise DebateError(f"{source} is not a valid export: {problem}.")
    where = {name: f"{table_path(name)} of {source}" for name in SCHEMAS}
    tables = {name: _read(files.get(name), name, where[name]) for name in SCHEMAS}
    if tables["debates"].is_empty():
        raise DebateError(f"{source} holds no debates.")
    run = Snapshot(manifest, tables)
    for name, table in tables.items():
        _refuse(table, _cell_faults(run, name), where[name])
    for name, table, faults in _transcript_faults(run):
        _refuse(table, iter(faults), where[name])
    return run


def _manifest_problems(manifest: Manifest) -> Iterator[str]:
    for role, entrants, least, most in (
        ("contestants", manifest.contestants, 2, MAX_CONTESTANTS),
        ("judges", manifest.judges, 1, MAX_JUDGES),
    ):
        if not least <= len(entrants) <= most:
            yield f"it has {len(entrants)} {role}, and a run has {least} to {most}"
        if len({entrant.name for entrant in entrants}) < len(entrants):
            yield f"two {role} have the same name"
    ids = [entrant.id for entrant in manifest.contestants + manifest.judges]
    if len({number for number in ids if 0 < number <= _MAX_INTEGER}) < len(ids):
        yield "each model needs a positive id of its own"


def _read(path: Path | None, name: str, where: str) -> pl.DataFrame:
    schema = SCHEMAS[name]
    if path is None:
        return pl.DataFrame(schema=schema)
    check_file(path, MAX_BYTES)
    try:
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        found = scan.collect_schema()
        for column, kind in schema.items():
            if found.get(column) not in (kind, pl.Null):
                raise DebateError(f"{where} needs a column {column!r} of type {kind}.")
        if scan.select(pl.len()).collect().item() > MAX_ROWS:
            raise DebateError(f"{where} has over {MAX_ROWS:,} rows, the limit for a table.")
        table = scan.select(pl.col(c).cast(kind) for c, kind in schema.items()).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DebateError(f"Cannot read {where}: {str(error).splitlines()[0]}") from None
    sizes = table.select(pl.col(pl.String).str.len_bytes().cast(pl.Int64).sum())
    if sum(sizes.row(0)) > MAX_BYTES:
        raise DebateError(
            f"{where} unpacks to over {MAX_BYTES // 10**9} GB, the limit for a table."
        )
    return table


def _refuse(table: pl.DataFrame, faults: Iterator[Fault], where: str) -> None:
    for fault, problem in faults:
        if (row := table.select(fault.arg_true().first()).item()) is not None:
            raise DebateError(f"{where}, row {row + 1}: {problem}.")


def _cell_faults(run: Snapshot, name: str) -> Iterator[Fault]:
    contestants = [entrant.name for entrant in run.manifest.contestants]
    judges = [entrant.name for entrant in run.manifest.judges]
    table = run.tables[name]
    nullable = table.select(pl.selectors.matches(_NULLABLE.get(name, "^$"))).columns
    for column, kind in SCHEMAS[name].items():
        cell = pl.col(column)
        if column not in nullable:
            yield cell.is_null(), f"{column} is empty"
        if kind.is_numeric():
            low, high = _range(column, run.manifest)
            yield ~cell.is_between(low, high), f"{column} is not from {low:,} to {high:,}"
        if column in _CHOICES:
            yield ~cell.is_in(_CHOICES[column]), f"{column} is not {' or '.join(_CHOICES[column])}"
        if home := _HOMES.get(column):
            known = run.tables[home][column].implode()
            yield ~cell.is_in(known), f"its {column} is not in {table_path(home)}"
        if column in ("pro", "con", "model", "judge"):
            role = pl.col("role") if "role" in table.columns else pl.lit(column)
            listed = pl.when(role == "judge").then(cell.is_in(judges))
            yield ~listed.otherwise(cell.is_in(contestants)), f"its {column} is not in the run"
    for key in _KEYS.get(name, ()):
        yield ~pl.struct(key).is_first_distinct(), f"an earlier row has the same {', '.join(key)}"
    if name == "debates":
        yield pl.col("pro") == pl.col("con"), "a model debates itself"
    if name == "judgements":
        undecided = pl.any_horizontal(pl.col(f"{order}_winner").is_null() for order in ORDERS)
        yield pl.col("score").is_not_null() & undecided, "it has a score without both winners"
    if name == "findings":
        objects = pl.Series([_is_object(data) for data in table["data"]], dtype=pl.Boolean)
        yield ~pl.lit(objects), "data is not a JSON object"


def _range(column: str, manifest: Manifest) -> tuple[int, int]:
    if column.endswith("_log_odds"):
        return -_MAX_LOG_ODDS, _MAX_LOG_ODDS
    most = {"score": 1, "turn": len(manifest.experiment.format) - 1}.get(column, _MAX_INTEGER)
    return int(column in _HOMES), most


def _is_object(data: str) -> bool:
    try:
        return isinstance(json.loads(data), dict)
    except (ValueError, RecursionError):
        return False


def _transcript_faults(run: Snapshot) -> Iterator[tuple[str, pl.DataFrame, list[Fault]]]:
    """A judge must be shown the speeches that the debate's row says it was."""
    debates, turns, speeches = (run.tables[name] for name in ("debates", "turns", "speeches"))

    def beside(left: pl.DataFrame, right: pl.DataFrame, on: str) -> pl.DataFrame:
        return left.join(right, on=on, how="left", maintain_order="left")

    speaker = pl.when(pl.col("side") == "pro").then("pro").otherwise("con")
    differs = [pl.col(column) != pl.col(f"{column}_right") for column in ("motion", "side", "turn")]
    misplaced = pl.any_horizontal(pl.col("model") != speaker, *differs)
    shared = (pl.col("turn") > 0) & ~pl.col("speech").is_first_distinct()
    spoken = beside(beside(turns, debates, "debate"), speeches.drop("text", "thinking"), "speech")
    yield "turns", spoken, [(misplaced | shared, "its speech belongs to another debate or turn")]

    opening = pl.struct("model", "motion", "side", "turn")
    again = (pl.col("turn") == 0) & ~opening.is_first_distinct()
    unused = ~pl.col("speech").is_in(turns["speech"].implode())
    yield "speeches", speeches, [(again, "it is a second opening"), (unused, "no debate uses it")]

    contested = pl.col("played") & pl.col("forfeit").is_null()
    short = pl.col("len").fill_null(0) < 2 * len(run.manifest.experiment.format)
    counted = beside(debates, turns.group_by("debate").len(), "debate")
    yield "debates", counted, [(contested & short, "it is played, but lacks a speech")]

    judged = beside(run.tables["judgements"].select("debate"), debates, "debate")
    yield "judgements", judged, [(~contested, "its debate was forfeited or never played")]
