"""A run's manifest and result tables, and the columns that the export format promises."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import polars as pl

from debate.store.manifest import Entrant, Manifest
from debate.store.results import Results

ORDERS = ("pro_first", "con_first")
UNSCORED = "unscored"
"""Stands for every judgement's error, since the real one may name a server or a path."""

_COST = ("calls", "prompt_tokens", "completion_tokens", "cached_tokens")


def _schema(
    integers: tuple[str, ...] = (), strings: tuple[str, ...] = (), **others: type[pl.DataType]
) -> dict[str, type[pl.DataType]]:
    return dict.fromkeys(integers, pl.Int64) | dict.fromkeys(strings, pl.String) | others


SCHEMAS = {
    "motions": _schema(("motion",), ("text", "info")),
    "debates": _schema(
        ("debate", "motion", "pro_words", "con_words"), ("pro", "con", "forfeit"), played=pl.Boolean
    ),
    "speeches": _schema(
        ("speech", "motion", "turn", "words", *_COST), ("model", "side", "fit", "text", "thinking")
    ),
    "turns": _schema(("debate", "turn", "speech"), ("side",)),
    "judgements": _schema(
        ("debate", *_COST),
        ("judge", "error", *(f"{o}_{part}" for o in ORDERS for part in ("winner", "reasons"))),
        score=pl.Float64,
        pro_first_log_odds=pl.Float64,
        con_first_log_odds=pl.Float64,
    ),
    "findings": _schema(("motion", "debate"), ("kind", "model", "role", "data")),
    "timings": _schema((), ("model", "role"), seconds=pl.Float64),
}


def table_path(name: str) -> str:
    return f"data/{name}.parquet"


@dataclass(frozen=True)
class Snapshot:
    manifest: Manifest
    tables: Mapping[str, pl.DataFrame]
    """One for each of `SCHEMAS`, perhaps empty."""

    @classmethod
    def read(cls, results: Results) -> Self:
        tables = {
            "motions": results.motions(),
            "debates": results.debates().sort("debate"),
            "speeches": results.speeches(text=True, thinking=True),
            "turns": results.turns(),
            "judgements": results.judgements(reasons=True, cost=True),
            "findings": results.findings(),
            "timings": results.timings(),
        }
        return cls(results.manifest, tables)

    @property
    def entrants(self) -> tuple[Entrant, ...]:
        return self.manifest.contestants + self.manifest.judges
