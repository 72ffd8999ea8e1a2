"""Values fixed at first use, so that a run resumes offline and after an upgrade."""

import json
import sqlite3
from collections.abc import Callable
from typing import Any, TypeVar, cast

Value = TypeVar("Value")


class Pins:
    """One kind of pin. Values are anything that JSON can hold."""

    def __init__(self, db: sqlite3.Connection, kind: str) -> None:
        self._db = db
        self._kind = kind

    def get(self, key: str) -> Any:
        query = "SELECT value FROM pins WHERE kind = ? AND key = ?"
        row = self._db.execute(query, (self._kind, key)).fetchone()
        return json.loads(row[0]) if row else None

    def set(self, key: str, value: object) -> None:
        self._db.execute("REPLACE INTO pins VALUES (?, ?, ?)", (self._kind, key, json.dumps(value)))

    def all(self) -> dict[str, Any]:
        rows = self._db.execute("SELECT key, value FROM pins WHERE kind = ?", (self._kind,))
        return {key: json.loads(value) for key, value in rows}

    def first_use(self, key: str, compute: Callable[[], Value]) -> Value:
        if (value := self.get(key)) is None:
            value = compute()
            self.set(key, value)
        return cast(Value, value)
