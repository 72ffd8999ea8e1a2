"""Speeches and judgements: which are still missing, and storing them as they come."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from debate.store.cost import Cost
from debate.store.database import transaction
from judges.verdict import Decision

Side = Literal["pro", "con"]
SIDES: tuple[Side, Side] = ("pro", "con")
Fit = Literal["unaided", "trimmed", "continued", "short", "forfeit"]


class Slot(NamedTuple):
    """Where a speech belongs. An opening has 0 as its debate, since it serves many."""

    entrant: int
    motion: int
    side: Side
    turn: int
    debate: int


@dataclass(frozen=True)
class Speech:
    text: str
    words: int
    fit: Fit
    thinking: str = ""


class Said(NamedTuple):
    turn: int
    side: Side
    text: str


class Transcripts:
    def __init__(self, db: sqlite3.Connection, turns: int, only: Collection[int] = ()) -> None:
        """`only` narrows the missing work to some motions."""
        self._db = db
        self._turns = turns
        self._in_play = "current" + (
            f" AND motion IN ({', '.join(map(str, only))})" if only else ""
        )

    def missing_speeches(self, turn: int) -> list[Slot]:
        """Those that can be written now: both sides have given every earlier turn."""
        slots: list[Slot] = []
        for side in SIDES:
            rows = self._db.execute(
                f"""SELECT DISTINCT {side}, motion, :side, :turn, iif(:turn, id, 0) FROM debates d
                WHERE {self._in_play} AND NOT played
                AND (SELECT count(*) FROM turns WHERE debate = d.id AND turn < :turn) = 2 * :turn
                AND NOT EXISTS (
                    SELECT 1 FROM turns WHERE debate = d.id AND turn = :turn AND side = :side)""",
                {"side": side, "turn": turn},
            )
            slots += map(Slot._make, rows)
        return sorted(slots, key=lambda slot: (slot.motion, slot.debate, slot.entrant))

    def speeches_due(self) -> dict[int, tuple[int, int]]:
        """For each entrant, how many speeches it has given and how many it still owes."""
        rows = self._db.execute(
            f"""WITH RECURSIVE format (turn) AS (
                SELECT 0 UNION ALL SELECT turn + 1 FROM format WHERE turn + 1 < ?1),
            places AS (
                SELECT DISTINCT iif(s.side = 'pro', pro, con) AS entrant, motion, s.side,
                    f.turn, iif(f.turn, id, 0), speech
                FROM debates d, (SELECT 'pro' AS side UNION SELECT 'con') s, format f
                LEFT JOIN turns t ON t.debate = d.id AND t.turn = f.turn AND t.side = s.side
                WHERE {self._in_play} AND (speech IS NOT NULL OR NOT played))
            SELECT entrant, count(speech), count(*) - count(speech) FROM places GROUP BY entrant""",
            (self._turns,),
        )
        return {entrant: (given, owed) for entrant, given, owed in rows}

    def add_speech(self, slot: Slot, speech: Speech, cost: Cost) -> list[int]:
        """Returns the debates that this makes ready for the judges."""
        row = (*slot, speech.words, speech.fit, *cost.row(), speech.text, speech.thinking)
        with transaction(self._db):
            self._db.execute(f"INSERT INTO speeches VALUES (NULL{', ?' * len(row)})", row)
            if slot.debate:
                return self._settle("d.id = ?", slot.debate)
            return self._settle(f"d.motion = ? AND d.{slot.side} = ?", slot.motion, slot.entrant)

    def reuse_speeches(self) -> None:
        """Gives newly planned debates the openings that already exist."""
        self._settle("1")

    def said(self, debate: int) -> list[Said]:
        rows = self._db.execute(
            """SELECT t.turn, t.side, text FROM turns t JOIN speeches s ON s.id = t.speech
            WHERE t.debate = ? ORDER BY t.turn, t.side DESC""",
            (debate,),
        )
        return list(map(Said._make, rows))

    def count(self, condition: Literal["1", "NOT played", "forfeit IS NULL"] = "1") -> int:
        query = f"SELECT count(*) FROM debates WHERE {self._in_play} AND {condition}"
        return int(self._db.execute(query).fetchone()[0])

    def count_motions(self) -> int:
        query = f"SELECT count(DISTINCT motion) FROM debates WHERE {self._in_play}"
        return int(self._db.execute(query).fetchone()[0])

    def unscored(self, judge: int) -> list[tuple[int, int]]:
        """The motion and id of each played debate that the judge has yet to score."""
        return self._db.execute(
            f"""SELECT motion, id FROM debates d WHERE {self._in_play}
            AND played AND forfeit IS NULL AND NOT EXISTS (
                SELECT 1 FROM judgements WHERE judge = ? AND debate = d.id AND score IS NOT NULL)
            ORDER BY motion, id""",
            (judge,),
        ).fetchall()

    def has_scored(self, judge: int, at_least: int) -> bool:
        query = "SELECT 1 FROM judgements WHERE judge = ? AND score IS NOT NULL LIMIT 1 OFFSET ?"
        return self._db.execute(query, (judge, at_least - 1)).fetchone() is not None

    def add_judgement(
        self, judge: int, debate: int, decision: Decision, cost: Cost, error: str | None
    ) -> None:
        orders = (decision.pro_first, decision.con_first)
        picks = [part for o in orders for part in (o.verdict and o.verdict.winner, o.log_odds)]
        reasons = [(order.verdict and order.verdict.reasons) or None for order in orders]
        row = (judge, debate, decision.score, *picks, *cost.row(), error, *reasons)
        self._db.execute(f"REPLACE INTO judgements VALUES (?{', ?' * (len(row) - 1)})", row)

    def _settle(self, where: str, *values: int) -> list[int]:
        """Links speeches into transcripts, and marks the debates that this completes."""
        open_debates = f"d.current AND NOT d.played AND {where}"
        for side in SIDES:
            self._db.execute(
                f"""INSERT OR IGNORE INTO turns SELECT d.id, s.turn, s.side, s.id
                FROM debates d CROSS JOIN speeches s
                ON s.entrant = d.{side} AND s.motion = d.motion AND s.side = '{side}'
                    AND s.debate IN (0, d.id)
                WHERE {open_debates}""",
                values,
            )
        # A forfeit waits for the other side's speech, which may be a forfeit too.
        complete = self._db.execute(
            f"""SELECT d.id, sum(words * (t.side = 'pro')), sum(words * (t.side = 'con')),
                group_concat(iif(fit = 'forfeit', t.side, NULL)) AS forfeit
            FROM debates d CROSS JOIN turns t ON t.debate = d.id
            CROSS JOIN speeches s ON s.id = t.speech
            WHERE {open_debates} GROUP BY d.id
            HAVING count(*) = {2 * self._turns} OR (max(fit = 'forfeit') AND count(*) % 2 = 0)""",
            values,
        ).fetchall()
        self._db.executemany(
            """UPDATE debates SET played = 1, pro_words = ?2, con_words = ?3,
                forfeit = iif(instr(?4, ','), 'both', ?4) WHERE id = ?1""",
            complete,
        )
        return [debate for debate, _, _, forfeit in complete if forfeit is None]
