"""An adaptive run's rounds. Each is stored before it is played, and later ones only add to it."""

import logging
import sqlite3
from itertools import takewhile

from debate.analysis.outcomes import Outcomes
from debate.analysis.standings import rank_debates
from debate.config.experiment import Adaptive
from debate.errors import DebateError
from debate.ratings.notes import counted
from debate.store.pins import Pins
from debate.store.results import Results
from debate.store.schedule import Pairing, Schedule
from debate.tournament.adaptive import next_round
from debate.tournament.fixtures import Fixtures
from debate.tournament.pairings import IN_DOUBT, Pair, pair_of

logger = logging.getLogger(__name__)


class Rounds:
    def __init__(self, db: sqlite3.Connection, fixtures: Fixtures, goal: Adaptive) -> None:
        self._db = db
        self._fixtures = fixtures
        self._goal = goal
        self._schedule = Schedule(db)
        self._pins = Pins(db, "rounds")
        self._meetings: list[set[Pair]] = []
        self.motions = [(motion.text, motion.info) for motion in fixtures.motions]
        """The text and info slide of every motion that a round may come to use."""

    def resume(self, *, was_fixed: bool) -> None:
        """Makes current the rounds planned so far, the first one included."""
        if was_fixed:
            finished = self._schedule.finished_motions()
            self._keep(len(list(takewhile(finished.__contains__, self._fixtures.motion_ids))))
        self._make_current()
        budget, first = self._goal.debates, self._count_debates()
        if budget is not None and budget < first and not self._schedule.finished_motions():
            raise DebateError(
                f"adaptive.debates is {budget:,}, but the first round alone has {first:,}. "
                "Raise it, or lower adaptive.first_round or opponents."
            )

    def advance(self) -> bool:
        """Plans one more round, unless the last is unfinished or none is called for."""
        outcomes = Outcomes.read(Results(self._db))
        if outcomes.pending:
            return False
        self._keep(self._whole_field)
        names = self._fixtures.names
        named = [{pair_of(names[a], names[b]) for a, b in pairs} for pairs in self._meetings]
        chosen = next_round(rank_debates(outcomes), named, self._whole_field, self._goal)
        if chosen is None:
            return False

        seats, ids = {name: seat for seat, name in names.items()}, self._fixtures.motion_ids
        self._keep(chosen.whole_field)
        self._schedule.add_pairings(
            Pairing(ids[motion], *pair_of(seats[a], seats[b]), IN_DOUBT)
            for motion, (a, b) in chosen.added
        )
        self._make_current()
        playing = {model for _, pair in chosen.added for model in pair} or names
        more = counted(self._count_debates() - outcomes.debates.height, "more debate")
        logger.info("Next round: %s, among %d of %d models.", more, len(playing), len(names))
        return True

    @property
    def _whole_field(self) -> int:
        ceiling = len(self.motions)
        first = self._goal.milestones(ceiling)[0]
        return min(max(first, int(self._pins.get("whole field") or 0)), ceiling)

    def _keep(self, whole_field: int) -> None:
        self._pins.set("whole field", max(whole_field, self._pins.get("whole field") or 0))

    def _make_current(self) -> None:
        self._meetings = self._fixtures.deal(self._whole_field)
        # These were chosen by who led. Only with a tolerance do the intervals allow for that.
        if self._goal.tolerance is not None:
            by_id = dict(zip(self._fixtures.motion_ids, self._meetings, strict=True))
            seats = self._fixtures.names
            for motion, a, b, setting in self._schedule.pairings():
                if setting == IN_DOUBT and motion in by_id and a in seats and b in seats:
                    by_id[motion].add((a, b))
        self._fixtures.make_current(self._meetings)

    def _count_debates(self) -> int:
        return 2 * sum(map(len, self._meetings))
