"""Who meets whom on each motion. Planning only adds to what is stored."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

from debate.store.schedule import Pairing
from debate.text.digest import digest

EVERYONE = 1_000_000
IN_DOUBT = EVERYONE + 1
"""Marks what adaptive rounds add. It is above every setting, so `Planner` passes over it."""
_FOCUS = 0

Pair = tuple[str, str]


def round_robin(seats: Sequence[str]) -> list[Pair]:
    """Every pair once, in an order in which any stretch gives each seat about equal work.

    With an even count these are the rounds of the circle method. With an odd count they are
    Walecki's cycles through all seats, since two circle rounds would leave two seats short.
    """
    hub, *ring = seats
    size = len(ring)
    pairs: list[Pair] = []
    if size % 2:
        for start in range(size):
            pairs.append((hub, ring[start]))
            steps = range(1, size // 2 + 1)
            pairs += [(ring[(start + step) % size], ring[start - step]) for step in steps]
    else:
        for start in range(size // 2):
            offsets = [(step + 1) // 2 * (1 if step % 2 else -1) for step in range(size)]
            cycle = [hub, *(ring[(start + offset) % size] for offset in offsets), hub]
            edges = [(cycle[i], cycle[i + 1]) for i in range(size + 1)]
            pairs += edges[::2] + edges[1::2]
    return [pair_of(a, b) for a, b in pairs]


class Planner:
    def __init__(
        self, seats: Iterable[str], motions: Sequence[int], opponents: int, stored: list[Pairing]
    ) -> None:
        self._seats = sorted(seats, key=digest)
        self._motions = motions
        self._setting = opponents
        self._wanted = min(opponents, len(self._seats) - 1)
        self.added: list[Pairing] = []
        self.pairs: dict[int, set[Pair]] = {motion: set() for motion in motions}
        """The current schedule."""
        self._meetings: Counter[Pair] = Counter()
        self._load: Counter[tuple[int, str]] = Counter()
        # Pairings with a hidden model count here, so that removing one plans nothing new.
        self._planned: dict[int, set[str]] = defaultdict(set)
        self._hidden: dict[int, set[Pair]] = defaultdict(set)
        current = set(self._seats)
        for motion, a, b, setting in stored:
            if setting == opponents:
                self._planned[motion] |= {a, b}
            if motion in self.pairs and {a, b} <= current:
                if setting <= opponents:
                    self._note(motion, (a, b))
                elif setting != IN_DOUBT:
                    self._hidden[motion].add((a, b))

    def plan(self, focus: Iterable[str] = ()) -> None:
        self._deal_new_motions()
        for motion in self._motions:
            settled = set() if self._setting == EVERYONE else set(self._planned[motion])
            for seat in self._seats:
                if seat not in settled:
                    self._find_opponents(motion, seat)
        for a, b in combinations(self._seats, 2):
            if not self._meetings[pair_of(a, b)]:
                played = [m for m in self._motions if pair_of(a, b) in self._hidden[m]]
                lightest = min(
                    played or self._motions, key=lambda m: self._load[m, a] + self._load[m, b]
                )
                self._add(lightest, pair_of(a, b), self._setting)
        for a, b in combinations(set(focus), 2):
            for motion in self._motions:
                self._add(motion, pair_of(a, b), _FOCUS)

    def _deal_new_motions(self) -> None:
        order = round_robin(self._seats)
        usual = math.ceil(len(self._seats) * self._wanted / 2)
        size = min(len(order), max(usual, math.ceil(len(order) / len(self._motions))))
        dealt = self._meetings.total()
        for motion in self._motions:
            if not self.pairs[motion] and self._planned[motion].isdisjoint(self._seats):
                if self._hidden[motion]:
                    self._thin_out(motion)
                    continue
                for index in range(dealt, dealt + size):
                    self._add(motion, order[index % len(order)], self._setting)
                dealt += size

    def _thin_out(self, motion: int) -> None:
        """A lowered setting chooses among the pairings of the higher one, which may be played."""
        for pair in sorted(sorted(self._hidden[motion]), key=self._meetings.__getitem__):
            if all(self._load[motion, seat] < self._wanted for seat in pair):
                self._add(motion, pair, self._setting)

    def _find_opponents(self, motion: int, seat: str) -> None:
        if (lacking := self._wanted - self._load[motion, seat]) <= 0:
            return
        taken = self.pairs[motion]
        free = [
            other for other in self._seats if other != seat and pair_of(seat, other) not in taken
        ]
        # An opponent who already speaks on this motion needs no new opening.
        free.sort(
            key=lambda other: (
                pair_of(seat, other) not in self._hidden[motion],
                not self._load[motion, other],
                self._load[motion, other] >= self._wanted,
                self._meetings[pair_of(seat, other)],
            )
        )
        for other in free[:lacking]:
            self._add(motion, pair_of(seat, other), self._setting)

    def _add(self, motion: int, pair: Pair, setting: int) -> None:
        if pair not in self.pairs[motion]:
            self.added.append(Pairing(motion, *pair, setting))
            self._planned[motion].update(pair)
            self._note(motion, pair)

    def _note(self, motion: int, pair: Pair) -> None:
        if pair not in self.pairs[motion]:
            self.pairs[motion].add(pair)
            self._meetings[pair] += 1
            self._load[motion, pair[0]] += 1
            self._load[motion, pair[1]] += 1


def pair_of(a: str, b: str) -> Pair:
    return (a, b) if a < b else (b, a)
