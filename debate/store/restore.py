"""Building a run folder from result tables: the reverse of `Results`."""

import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from debate.store.database import transaction, writing
from debate.store.manifest import Entrant, Manifest, write_manifest


def restore_run(folder: Path, manifest: Manifest, tables: Mapping[str, pl.DataFrame]) -> None:
    """`tables` is keyed by the names of `Results` methods, and holds all the columns that each
    can give. Any but motions and debates may be absent. The run has no calls and no config."""
    contestants, judges = _ids(manifest.contestants), _ids(manifest.judges)

    def entrant(role: str, ids: dict[str, int]) -> pl.Expr:
        found = pl.col("model").replace_strict(ids, default=None, return_dtype=pl.Int64)
        return pl.when(pl.col("role") == role).then(found)

    either = pl.coalesce(entrant("contestant", contestants), entrant("judge", judges))
    with writing(folder) as db, transaction(db):
        write_manifest(db, manifest)
        ids = [*contestants.values(), *judges.values()]
        db.executemany("INSERT INTO entrants (id, key) VALUES (?1, ?1)", zip(ids))
        _insert(db, "motions", tables["motions"].rename({"motion": "id"}))
        sides = pl.col("pro", "con").replace_strict(contestants)
        _insert(db, "debates", tables["debates"].rename({"debate": "id"}).with_columns(sides))
        if (turns := tables.get("turns")) is not None:
            _insert(db, "turns", turns)
            owners = turns.filter(pl.col("turn") > 0).select("speech", "debate").unique("speech")
            speeches = tables["speeches"].join(owners, on="speech", how="left")
            speeches = speeches.with_columns(
                pl.col("debate").fill_null(0), pl.col("model").replace_strict(contestants)
            )
            _insert(db, "speeches", speeches.rename({"speech": "id", "model": "entrant"}))
        if (judgements := tables.get("judgements")) is not None:
            judge = pl.col("judge").replace_strict(judges)
            _insert(db, "judgements", judgements.with_columns(judge))
        if (findings := tables.get("findings")) is not None:
            _insert(db, "findings", findings.with_columns(entrant=either))
        if (timings := tables.get("timings")) is not None:
            rows = timings.select("seconds", either).iter_rows()
            db.executemany("UPDATE entrants SET seconds = ? WHERE id = ?", rows)


def _ids(entrants: Iterable[Entrant]) -> dict[str, int]:
    return {entrant.name: entrant.id for entrant in entrants}


def _insert(db: sqlite3.Connection, table: str, rows: pl.DataFrame) -> None:
    # Column names come from our schema, never from the rows, which may be a stranger's.
    known = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
    columns = [column for column in known if column in rows.columns]
    marks = ", ".join("?" * len(columns))
    query = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})"
    db.executemany(query, rows.select(columns).iter_rows())
