"""Who is entered and who meets whom. Rows are added or hidden, never deleted."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple


class Pairing(NamedTuple):
    motion: int
    a: str
    b: str
    opponents: int
    """The setting that asked for it. It is hidden while the setting is lower."""


class Schedule:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def motion_id(self, text: str, info: str) -> int:
        self._db.execute("INSERT OR IGNORE INTO motions (text, info) VALUES (?, ?)", (text, info))
        query = "SELECT id FROM motions WHERE text = ? AND info = ?"
        return int(self._db.execute(query, (text, info)).fetchone()[0])

    def entrant_id(self, key: str) -> int:
        self._db.execute("INSERT OR IGNORE INTO entrants (key) VALUES (?)", (key,))
        return int(self._db.execute("SELECT id FROM entrants WHERE key = ?", (key,)).fetchone()[0])

    def add_time(self, entrant: int, seconds: float) -> None:
        query = "UPDATE entrants SET seconds = seconds + ? WHERE id = ?"
        self._db.execute(query, (seconds, entrant))

    def pairings(self) -> list[Pairing]:
        return list(map(Pairing._make, self._db.execute("SELECT * FROM pairings")))

    def add_pairings(self, pairings: Iterable[Pairing]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO pairings VALUES (?, ?, ?, ?)", pairings)

    def set_current(self, debates: Iterable[tuple[int, int, int]]) -> None:
        """Each is a motion, and the pro and con entrants."""
        self._db.execute("UPDATE debates SET current = 0 WHERE current")
        self._db.executemany(
            """INSERT INTO debates (motion, pro, con) VALUES (?, ?, ?)
            ON CONFLICT (motion, pro, con) DO UPDATE SET current = 1""",
            debates,
        )

    def finished_motions(self) -> set[int]:
        """Those whose current debates are all played."""
        query = "SELECT motion FROM debates WHERE current GROUP BY motion HAVING min(played)"
        return {motion for (motion,) in self._db.execute(query)}

    def motions(self) -> dict[int, tuple[str, str]]:
        """The text and info slide of each current motion."""
        rows = self._db.execute(
            """SELECT id, text, info FROM motions
            WHERE id IN (SELECT motion FROM debates WHERE current)"""
        )
        return {motion: (text, info) for motion, text, info in rows}
