"""Storing what probes find out about a run's models, motions and verdicts."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from debate.store.database import transaction


@dataclass(frozen=True)
class Finding:
    """It is hidden whenever the entrant, motion or debate that it is about is."""

    data: Mapping[str, object]
    entrant: int | None = None
    motion: int | None = None
    debate: int | None = None


def replace_findings(db: sqlite3.Connection, kind: str, findings: Iterable[Finding]) -> None:
    """The calls behind the old findings stay in the log, so a probe can restore them for free."""
    rows = [(kind, f.entrant, f.motion, f.debate, json.dumps(f.data)) for f in findings]
    with transaction(db):
        db.execute("DELETE FROM findings WHERE kind = ?", (kind,))
        db.executemany("INSERT INTO findings VALUES (?, ?, ?, ?, ?)", rows)
