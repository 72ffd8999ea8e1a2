"""A run's current results as tables. Hidden models and superseded settings never appear."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from debate.store.database import reading
from debate.store.manifest import Entrant, read_manifest

Columns = Mapping[str, type[pl.DataType]]

_COST: Columns = dict.fromkeys(
    ("calls", "prompt_tokens", "completion_tokens", "cached_tokens"), pl.Int64
)
_CURRENT_DEBATES = "SELECT id FROM debates WHERE current"
_CURRENT_SPEECHES = f"id IN (SELECT speech FROM turns WHERE debate IN ({_CURRENT_DEBATES}))"
_BATCH_ROWS = 20_000


@contextmanager
def open_results(folder: Path) -> Iterator["Results"]:
    with reading(folder) as db:
        yield Results(db)


class Results:
    """Models appear by name. `motion`, `debate` and `speech` are integer ids."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.manifest = read_manifest(db)

    def motions(self) -> pl.DataFrame:
        """motion, text, info (empty without an info slide)."""
        columns: Columns = {"id": pl.Int64, "text": pl.String, "info": pl.String}
        where = "id IN (SELECT motion FROM debates WHERE current)"
        return self._table("motions", columns, where).rename({"id": "motion"})

    def debates(self) -> pl.DataFrame:
        """Every scheduled debate: debate, motion, pro, con, played, forfeit, pro_words, con_words.

        `forfeit` is null, "pro", "con" or "both": who gave no speech. Such a debate counts as
        played, and is never judged. Words are summed over the turns.
        """
        columns: Columns = {
            **dict.fromkeys(("id", "motion", "pro", "con", "played"), pl.Int64),
            "forfeit": pl.String,
            **dict.fromkeys(("pro_words", "con_words"), pl.Int64),
        }
        return (
            self._table("debates", columns, "current")
            .rename({"id": "debate"})
            .with_columns(self._name("pro"), self._name("con"), pl.col("played").cast(pl.Boolean))
        )

    def judgements(self, *, reasons: bool = False, cost: bool = False) -> pl.DataFrame:
        """One row for each debate that a judge has tried: debate, judge, score, and for each of
        `pro_first` and `con_first`, `_winner` and `_log_odds`.

        `score` is pro's, from 0 to 1, and null if unscored. A winner is "A" or "B", A being the
        side shown first; log-odds are for A, and null without logprobs. `reasons` adds `error`
        and each order's `_reasons`; `cost` adds calls and tokens.
        """
        columns = {"debate": pl.Int64, "judge": pl.Int64, "score": pl.Float64}
        texts = ["error", "pro_first_reasons", "con_first_reasons"] if reasons else []
        wanted: Columns = {
            **columns,
            "pro_first_winner": pl.String,
            "pro_first_log_odds": pl.Float64,
            "con_first_winner": pl.String,
            "con_first_log_odds": pl.Float64,
            **dict.fromkeys(texts, pl.String),
            **(_COST if cost else {}),
        }
        # The plus signs make SQLite scan once, rather than probe an index for each pair.
        where = f"+judge IN ({_ids(self.manifest.judges)}) AND +debate IN ({_CURRENT_DEBATES})"
        table = self._table("judgements", wanted, where)
        return table.sort("judge", "debate").with_columns(self._name("judge"))

    def speeches(self, *, text: bool = False, thinking: bool = False) -> pl.DataFrame:
        """Each speech once, however many debates use it: speech, model, motion, side, turn (from
        0), words, fit, calls, tokens, and optionally text and thinking.

        `fit` is "unaided", "trimmed", "continued", "short" (still short) or "forfeit".
        """
        return pl.concat(self.speech_batches(text=text, thinking=thinking))

    def speech_batches(self, *, text: bool, thinking: bool = False) -> Iterator[pl.DataFrame]:
        """`speeches` in pieces, for readers that need not hold every text at once."""
        columns: Columns = {
            **dict.fromkeys(("id", "entrant", "motion"), pl.Int64),
            "side": pl.String,
            **dict.fromkeys(("turn", "words"), pl.Int64),
            "fit": pl.String,
            **_COST,
            **({"text": pl.String} if text else {}),
            **({"thinking": pl.String} if thinking else {}),
        }
        for batch in self._batches("speeches", columns, _CURRENT_SPEECHES):
            named = batch.with_columns(self._name("entrant"))
            yield named.rename({"id": "speech", "entrant": "model"})

    def turns(self) -> pl.DataFrame:
        """The transcripts: debate, turn, side, speech."""
        columns: Columns = {
            "debate": pl.Int64,
            "turn": pl.Int64,
            "side": pl.String,
            "speech": pl.Int64,
        }
        return self._table("turns", columns, f"debate IN ({_CURRENT_DEBATES})")

    def timings(self) -> pl.DataFrame:
        """model, role ("contestant" or "judge"), seconds: wall time at work, loading included."""
        where = f"id IN ({_ids(self._entrants)})"
        table = self._table("entrants", {"id": pl.Int64, "seconds": pl.Float64}, where)
        return table.select(self._name("id").alias("model"), self._role("id"), "seconds")

    def findings(self, kind: str | None = None) -> pl.DataFrame:
        """What probes stored: kind, model, role, motion, debate, data (a JSON object).

        The middle four are null where the finding is not about one.
        """
        columns: Columns = {
            "kind": pl.String,
            **dict.fromkeys(("entrant", "motion", "debate"), pl.Int64),
            "data": pl.String,
        }
        where = f"""(?1 IS NULL OR kind = ?1)
            AND (entrant IS NULL OR entrant IN ({_ids(self._entrants)}))
            AND (motion IS NULL OR motion IN (SELECT motion FROM debates WHERE current))
            AND (debate IS NULL OR debate IN ({_CURRENT_DEBATES}))"""
        model, role = self._name("entrant").alias("model"), self._role("entrant")
        table = self._table("findings", columns, where, kind)
        return table.select("kind", model, role, "motion", "debate", "data")

    @property
    def _entrants(self) -> tuple[Entrant, ...]:
        return self.manifest.contestants + self.manifest.judges

    def _name(self, column: str) -> pl.Expr:
        names = {entrant.id: entrant.name for entrant in self._entrants}
        return pl.col(column).replace_strict(names, default=None, return_dtype=pl.String)

    def _role(self, column: str) -> pl.Expr:
        roles = {entrant.id: "contestant" for entrant in self.manifest.contestants}
        roles |= {entrant.id: "judge" for entrant in self.manifest.judges}
        role = pl.col(column).replace_strict(roles, default=None, return_dtype=pl.String)
        return role.alias("role")

    def _table(self, table: str, columns: Columns, where: str, *values: object) -> pl.DataFrame:
        return pl.concat(self._batches(table, columns, where, *values), rechunk=True)

    def _batches(
        self, table: str, columns: Columns, where: str, *values: object
    ) -> Iterator[pl.DataFrame]:
        cursor = self._db.execute(f"SELECT {', '.join(columns)} FROM {table} WHERE {where}", values)
        while True:
            rows = cursor.fetchmany(_BATCH_ROWS)
            yield pl.DataFrame(rows, schema=dict(columns), orient="row")
            if len(rows) < _BATCH_ROWS:
                return


def _ids(entrants: Iterable[Entrant]) -> str:
    return ", ".join(str(entrant.id) for entrant in entrants)
