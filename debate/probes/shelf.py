"""One kind of finding, kept for as long as the settings that made it stand."""

import sqlite3
from typing import Generic, TypeVar

from debate.analysis.compass_findings import Found
from debate.store.findings import Finding, replace_findings
from debate.store.pins import Pins
from debate.store.results import Results
from debate.text.digest import digest
from judges.templates import packaged

Kind = TypeVar("Kind", bound=Found)
Subject = tuple[int | None, int | None, int | None]
"""The ids of an entrant, a motion and a debate."""


class Shelf(Generic[Kind]):
    def __init__(self, db: sqlite3.Connection, kind: type[Kind], *settings: object) -> None:
        self._db, self._kind = db, kind
        self._pins, self._key = Pins(db, "probes"), digest(*settings)
        self.stale = self._pins.get(kind.kind) != self._key
        self.found: dict[Subject, Kind] = {}
        results = Results(db)
        ids = {(e.name, "contestant"): e.id for e in results.manifest.contestants}
        ids |= {(e.name, "judge"): e.id for e in results.manifest.judges}
        for (model, role, motion, debate), found in () if self.stale else kind.read(results):
            self.found[ids.get((model or "", role or "")), motion, debate] = found
        self._stored = dict(self.found)

    def save(self) -> None:
        if not self.stale and self.found == self._stored:
            return
        findings = (Finding(found.model_dump(), *about) for about, found in self.found.items())
        # If killed between these, the findings count as stale and are restored from the log.
        self._pins.set(self._kind.kind, None)
        replace_findings(self._db, self._kind.kind, findings)
        self._pins.set(self._kind.kind, self._key)
        self.stale, self._stored = False, dict(self.found)


def pinned_prompt(db: sqlite3.Connection, name: str) -> str:
    return Pins(db, "probe prompts").first_use(name, lambda: packaged(__package__, name))
