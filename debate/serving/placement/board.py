"""Who has which cards now. The pool acts on it, and --dry-run plays it forward."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from debate.serving.placement.cards import GB, Card
from debate.serving.placement.footprint import Footprint
from debate.serving.placement.packing import Packer, Placement

SLEEPER_BYTES = 2 * GB
MAX_SLEEPERS_PER_CARD = 3


@dataclass(eq=False)
class Claim:
    """Work that needs some models loaded together."""

    servers: Sequence[str]
    """The first does the work, and may be given replicas."""
    backlog: Callable[[], float] = lambda: 0
    """The jobs left, in batches that each fill one replica."""
    follows: bool = False
    """It lives on other claims' results, so it must never hold cards that they wait for."""
    placed: bool = False


@dataclass
class Board:
    cards: list[Card]
    footprints: dict[str, Footprint]
    claims: list[Claim] = field(default_factory=list)
    awake: dict[str, list[Placement]] = field(default_factory=dict)
    """A model stays after its work ends, until its cards are needed."""
    asleep: dict[str, list[Placement]] = field(default_factory=dict)
    _returning: frozenset[str] = frozenset()
    _sleepers_per_card: int = 0
    _parking: dict[str, int] = field(default_factory=dict)

    def allow_sleep(self, returning: Iterable[str], memory: Mapping[str, int]) -> None:
        """Sets aside the room that sleepers keep on each card, if no model misses it. Their
        weights may take up half of each node's `memory`. Call this before anything is placed."""
        servers = frozenset(s for s in returning if not self.footprints[s].whole_host)
        on_gpus = all(card.uuid for card in self.cards)
        together = Packer(self.cards).pack({s: self.footprints[s] for s in servers}, self.cards)
        if self.awake or self._returning or together or not on_gpus:
            return
        for count in range(min(len(servers) - 1, MAX_SLEEPERS_PER_CARD), 0, -1):
            smaller = [replace(card, reserved=count * SLEEPER_BYTES) for card in self.cards]
            if self._splits(smaller) == self._splits(self.cards):
                self.cards, self._returning, self._sleepers_per_card = smaller, servers, count
                self._parking = {node: free // 2 for node, free in memory.items()}
                return

    def may_sleep(self, server: str) -> bool:
        return server in self._returning

    def fits(self, claim: Claim) -> bool:
        models = {server: self.footprints[server] for server in claim.servers}
        return bool(self.cards and Packer(self.cards).pack(models, self.cards, squeeze=True))

    def withdraw(self, lost: Callable[[str, Placement], bool]) -> None:
        for table in (self.awake, self.asleep):
            for server in list(table):
                table[server] = [p for p in table[server] if not lost(server, p)]
                if not table[server]:
                    del table[server]

    def arrange(self) -> None:
        """Places what can be placed, in the order asked, and gives spare cards to the slowest."""
        for claim in self.claims:
            claim.placed &= all(server in self.awake for server in claim.servers)
        leaders = [claim for claim in self.claims if not claim.follows]
        followers = [claim for claim in self.claims if claim.follows]
        self._admit(leaders)
        if not all(claim.placed for claim in leaders):
            # Followers have cards at this point only if a leader has lost its own.
            for claim in followers:
                claim.placed = False
            self._admit(leaders)
        if all(claim.placed for claim in leaders):
            self._admit(followers)
        while self._replicate():
            pass

    def _admit(self, claims: list[Claim]) -> None:
        for claim in claims:
            claim.placed = claim.placed or self._resume(claim)
        busy, empty = self._busy(), self._empty()
        batch: dict[str, Footprint] = {}
        placements: dict[str, Placement] = {}
        for claim in claims:
            if claim.placed:
                continue
            trial = batch | {s: self.footprints[s] for s in claim.servers if s not in busy}
            squeeze = len(claim.servers) > 1 and not batch and not busy
            if (packed := Packer(self.cards).pack(trial, empty, squeeze=squeeze)) is not None:
                batch, placements, claim.placed = trial, packed, True
        for server, placement in placements.items():
            self.asleep.pop(server, None)
            self.awake[server] = [placement]
        self._make_room(placements.values())

    def _resume(self, claim: Claim) -> bool:
        """Models that are still loaded, or asleep, go on where they were."""
        busy = self._busy()
        idle = [server for server in claim.servers if server not in busy]
        taken = [placement for server in busy for placement in self.awake[server]]
        kept: dict[str, list[Placement]] = {}
        for server in idle:
            former = self.awake.get(server) or self.asleep.get(server, [])
            kept[server] = [p for p in former if not _overfills([*taken, p], p.cards)]
            taken += kept[server]
        if not all(kept.values()):
            return False
        for server, placements in kept.items():
            self.asleep.pop(server, None)
            self.awake[server] = placements
        claim.placed = True
        self._make_room(p for placements in kept.values() for p in placements)
        return True

    def _replicate(self) -> bool:
        def time_left(claim: Claim) -> float:
            model, placements = self.footprints[claim.servers[0]], self.awake[claim.servers[0]]
            cards = sum(len(placement.cards) for placement in placements)
            return claim.backlog() * model.weights * model.effort / cards

        empty = self._empty()
        for claim in sorted((c for c in self.claims if c.placed), key=time_left, reverse=True):
            model, placements = self.footprints[claim.servers[0]], self.awake[claim.servers[0]]
            # With no jobs queued, a new replica would finish loading to find none.
            wanted = len(placements) < min(claim.backlog(), model.most_replicas or math.inf)
            if wanted and (spare := Packer(self.cards).alone(model, empty)):
                placements.append(spare)
                self._make_room([spare])
                return True
        return False

    def _make_room(self, new: Iterable[Placement]) -> None:
        cards, busy = {card for placement in new for card in placement.cards}, self._busy()
        for server in [server for server in self.awake if server not in busy]:
            everyone = [p for placements in self.awake.values() for p in placements]
            contested = cards & {card for p in self.awake[server] for card in p.cards}
            if _overfills(everyone, contested):
                placements = self.awake.pop(server)
                if self._can_sleep(server, placements):
                    self.asleep[server] = placements

    def _can_sleep(self, server: str, placements: list[Placement]) -> bool:
        sleepers = [(s, p) for s, held in {**self.asleep, server: placements}.items() for p in held]
        return server in self._returning and all(
            sum(card in p.cards for _, p in sleepers) <= self._sleepers_per_card
            and sum(self.footprints[s].weights for s, p in sleepers if p.node == card.node)
            <= self._parking[card.node]
            for placement in placements
            for card in placement.cards
        )

    def _splits(self, cards: list[Card]) -> list[int]:
        placements = (Packer(cards).alone(model, cards) for model in self.footprints.values())
        return [len(placement.cards) if placement else 0 for placement in placements]

    def _busy(self) -> set[str]:
        return {server for claim in self.claims if claim.placed for server in claim.servers}

    def _empty(self) -> list[Card]:
        taken = {card for server in self._busy() for p in self.awake[server] for card in p.cards}
        held = {card for placements in self.awake.values() for p in placements for card in p.cards}
        by_node = sorted(self.cards, key=lambda card: (card.node, card in held))
        return [card for card in by_node if card not in taken]


def _overfills(placements: list[Placement], cards: Iterable[Card]) -> bool:
    return any(sum(p.bytes_on(card) for p in placements) > card.usable for card in cards)
