"""Turning pairings into the run's current debates."""

import sqlite3
from collections.abc import Sequence

from debate.config import Experiment
from debate.errors import DebateError
from debate.inputs.motions import Motion
from debate.store.schedule import Schedule
from debate.store.transcripts import Transcripts
from debate.tournament.entrants import Contestant
from debate.tournament.pairings import EVERYONE, Pair, Planner

MAX_DEBATES = 5_000_000


class Fixtures:
    def __init__(
        self,
        db: sqlite3.Connection,
        experiment: Experiment,
        contestants: Sequence[Contestant],
        motions: Sequence[Motion],
    ) -> None:
        self._opponents = EVERYONE if experiment.opponents == "all" else experiment.opponents
        size = len(motions) * len(contestants) * min(self._opponents, len(contestants) - 1)
        if size > MAX_DEBATES:
            raise DebateError(
                f"This config makes {size:,} debates; the limit is {MAX_DEBATES:,}. "
                "Lower motions.count or opponents."
            )
        self._schedule = Schedule(db)
        self._transcripts = Transcripts(db, len(experiment.format))
        self._ids = {contestant.seat: contestant.entrant.id for contestant in contestants}
        self._focus = [c.seat for c in contestants if c.entrant.name in experiment.focus]
        self.names = {contestant.seat: contestant.entrant.name for contestant in contestants}
        self.motions = motions
        self.motion_ids = [self._schedule.motion_id(m.text, m.info) for m in motions]

    def deal(self, count: int) -> list[set[Pair]]:
        """The seats that meet on each motion, if the whole field plays the first `count`."""
        dealt = self.motion_ids[:count]
        planner = Planner(self._ids, dealt, self._opponents, self._schedule.pairings())
        planner.plan(self._focus)
        self._schedule.add_pairings(planner.added)
        return [planner.pairs.get(motion, set()) for motion in self.motion_ids]

    def make_current(self, meetings: Sequence[set[Pair]]) -> None:
        self._schedule.set_current(
            (motion, self._ids[pro], self._ids[con])
            for motion, pairs in zip(self.motion_ids, meetings, strict=True)
            for a, b in sorted(pairs)
            for pro, con in ((a, b), (b, a))
        )
        self._transcripts.reuse_speeches()
