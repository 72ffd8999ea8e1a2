"""Fitting a set of models onto empty cards."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from debate.serving.placement.cards import GB, Card
from debate.serving.placement.footprint import LEAST_CONTEXTS, WANTED_CONTEXTS, Footprint


@dataclass(frozen=True)
class Placement:
    cards: tuple[Card, ...]
    fraction: float
    """Of each card's total memory, which is how vLLM takes it."""

    @property
    def node(self) -> str:
        return self.cards[0].node

    def bytes_on(self, card: Card) -> int:
        return int(self.fraction * card.total) if card in self.cards else 0


@dataclass(frozen=True)
class Packer:
    cards: Sequence[Card]
    """All of them, empty or not."""

    def pack(
        self, models: Mapping[str, Footprint], empty: Sequence[Card], *, squeeze: bool = False
    ) -> dict[str, Placement] | None:
        """Each model has cards to itself while they last; then small ones share.

        `squeeze` is for models that must be loaded together: it accepts a small KV cache, and
        lets them share a CPU.
        """
        largest_first = sorted(models, key=lambda s: (not models[s].allowed, -models[s].weights))
        placed: dict[str, Placement] = {}
        tenants: dict[tuple[Card, ...], list[str]] = {}
        for server in largest_first:
            taken = {card for cards in tenants for card in cards}
            left = [card for card in empty if card not in taken]
            if alone := self.alone(models[server], left):
                placed[server] = alone
                tenants[alone.cards] = [server]
                continue
            lightest_first = sorted(
                tenants, key=lambda c: sum(models[s].weights for s in tenants[c])
            )
            for cards in lightest_first:
                servers = tenants[cards]
                sharers = {s: models[s] for s in (*servers, server)}
                if shared := self._share(sharers, cards, squeeze):
                    placed |= shared
                    servers.append(server)
                    break
            else:
                return None
        return placed

    def alone(self, model: Footprint, empty: Sequence[Card]) -> Placement | None:
        """It waits for the split that suits it best, rather than take a worse one that is free."""
        if self._takes_host(model):
            free = [host for host in _by_node(self.cards) if set(host) <= set(empty)]
            fitting = (host for host in free if model.weights <= self._host_memory(host))
            return next((Placement(host, _fraction(host)) for host in fitting), None)
        for contexts in (WANTED_CONTEXTS, LEAST_CONTEXTS, *([0] if model.cards else [])):
            if options := _options(model, self.cards, contexts):
                counts = [len(option.cards) for option in options]
                best = min(counts) if contexts == WANTED_CONTEXTS else max(counts)
                free_now = _options(replace(model, cards=best), empty, contexts)
                return free_now[0] if free_now else None
        return None

    def roomier(self, model: Footprint, failed: Placement) -> Footprint | None:
        """After running out of memory: the model with cards to itself, or else with more cards."""
        alone = self.alone(model, self.cards)
        if alone and model.fraction is None and failed.fraction < _fraction(failed.cards):
            return replace(model, fraction=1)
        if model.cards or self._takes_host(model):
            return None
        counts = [n for n in model.splits(len(self.cards)) if n > len(failed.cards)]
        wider = (replace(model, fewest_cards=count) for count in counts)
        return next((safer for safer in wider if self.alone(safer, self.cards)), None)

    def refusal(self, model: Footprint) -> str | None:
        """Why the model can never run here, and what would let it."""
        if self.alone(model, self.cards):
            return None
        host = max(_by_node(self.cards), key=self._host_memory)
        room = self._host_memory(host)
        lead = f"{model.name} does not fit: its weights take {model.weights / GB:,.0f} GB"
        if self._takes_host(model):
            return f"{lead}, and there are {room / GB:,.0f} GB. Choose a smaller model."
        if model.allowed and max(model.allowed) >= len(host):
            return (
                f"{model.name}: `gpus` names card {max(model.allowed)}, but there are {len(host)}."
            )
        if model.cards and model.cards > len(model.allowed or host):
            offered = len(model.allowed or host)
            return f"{model.name} is set to use {model.cards} cards, but has {offered}."
        card = max(host, key=lambda card: card.total)
        idle = replace(card, free=card.total).usable
        unforced = replace(model, cards=None)
        enough = [n for n in unforced.splits(64) if model.on_each(n, LEAST_CONTEXTS) <= idle]
        ways = [f"{enough[0]} idle card{'s' * (enough[0] > 1)} of this size"] if enough else []
        for bits, share in ((8, 0.58), (4, 0.33)):
            if self.alone(replace(unforced, weights=int(model.weights * share)), self.cards):
                ways.append(f"a copy quantised from 16 to {bits} bits")
                break
        else:
            largest = replace(model, weights=0).on_each(len(host), LEAST_CONTEXTS) * len(host)
            ways.append(f"a model with up to {max(0, room - largest) / GB:,.0f} GB of weights")
        held = sum(card.total - card.free for card in host)
        others = f" (other programs hold {held / GB:,.0f} GB)" if held > 2 * GB * len(host) else ""
        return (
            f"{lead}, and {len(host)} x {card.name} leave {room / GB:,.0f} GB usable{others}. "
            f"What would fit: {', or '.join(ways)}."
        )

    def _share(
        self, models: Mapping[str, Footprint], cards: tuple[Card, ...], squeeze: bool
    ) -> dict[str, Placement] | None:
        whole = [self._takes_host(model) for model in models.values()]
        if any(whole):
            # They would only take turns on the same cores, so this is no gain unless it is a must.
            needs = {server: model.weights for server, model in models.items()}
            fits = all(whole) and squeeze and sum(needs.values()) <= self._host_memory(cards)
        else:
            contexts = LEAST_CONTEXTS if squeeze else WANTED_CONTEXTS
            count = len(cards)
            needs = {server: model.on_each(count, contexts) for server, model in models.items()}
            willing = all(
                model.fraction is None and count in model.splits(count) and _allows(model, cards)
                for model in models.values()
            )
            room = _fraction(cards) * min(card.total for card in cards)
            fits = willing and (count == 1 or squeeze) and sum(needs.values()) <= room
        if not fits:
            return None
        per_byte = _fraction(cards) / sum(needs.values())
        return {server: Placement(cards, _floor(need * per_byte)) for server, need in needs.items()}

    def _takes_host(self, model: Footprint) -> bool:
        return model.whole_host or all(card.uuid is None for card in self.cards)

    @staticmethod
    def _host_memory(host: tuple[Card, ...]) -> int:
        return sum(card.usable for card in host)


def _options(model: Footprint, cards: Sequence[Card], contexts: int) -> list[Placement]:
    """With `contexts` at 0, only the weights must fit: the user chose the split."""
    options = []
    for host in _by_node([card for card in cards if _allows(model, [card])]):
        for count in model.splits(len(host)):
            need = model.on_each(count, contexts) if contexts else model.weights // count
            roomy = [card for card in host if card.usable >= need]
            for start in range(len(roomy) - count + 1):
                chosen = tuple(roomy[start : start + count])
                if _fraction(chosen) * min(card.total for card in chosen) >= need:
                    options.append(Placement(chosen, min(model.fraction or 1, _fraction(chosen))))
                    break
    return options


def _allows(model: Footprint, cards: Sequence[Card]) -> bool:
    return not model.allowed or all(card.index in model.allowed for card in cards)


def _by_node(cards: Sequence[Card]) -> list[tuple[Card, ...]]:
    return [tuple(host) for _, host in groupby(cards, key=lambda card: card.node)]


def _fraction(cards: Sequence[Card]) -> float:
    return _floor(min(card.usable / card.total for card in cards))


def _floor(fraction: float) -> float:
    return math.floor(round(fraction * 1000, 9)) / 1000
