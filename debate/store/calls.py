"""Stored replies, by key. Each is committed as it arrives."""

import sqlite3


class Calls:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, key: str) -> str | None:
        row = self._db.execute("SELECT reply FROM calls WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def add(self, key: str, reply: str) -> None:
        self._db.execute("INSERT INTO calls VALUES (?, ?)", (key, reply))
