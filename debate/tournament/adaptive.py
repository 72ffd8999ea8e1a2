"""Choosing an adaptive run's next round from the ratings so far. Nothing here is stored."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from debate.analysis.stopping import is_precise, widths
from debate.config.experiment import Adaptive
from debate.ratings.ranking import Ranking
from debate.tournament.pairings import Pair, pair_of

_LEAST_GROWTH = 1.25
_MOST_GROWTH = 8

Meetings = Sequence[set[Pair]]
"""Who meets on each motion, up to the ceiling. Motions not yet in use are empty."""


@dataclass(frozen=True)
class Round:
    whole_field: int
    """Every model plays this many motions from the start, as in a fixed run."""
    added: list[tuple[int, Pair]] = field(default_factory=list)
    """Further meetings, each with its motion's place in the list."""


def next_round(
    ranking: Ranking, meetings: Meetings, whole_field: int, goal: Adaptive
) -> Round | None:
    """None once the goal is reached, or the motions or the budget are spent."""
    if is_precise(ranking, goal):
        return None
    scheduled = sum(map(len, meetings))
    spare = None if goal.debates is None else max(goal.debates // 2 - scheduled, 0)
    if goal.tolerance is not None:
        added = list(islice(_link_rivals(ranking, meetings, whole_field, goal), spare))
        return Round(whole_field, added) if added else None

    # Widths shrink with the root of the motions. The widest is partly noise, so aim by the mean.
    growth = float(np.square(widths(ranking).to_numpy() / goal.width).mean()) * 1.1
    size = math.ceil(whole_field * min(max(growth, _LEAST_GROWTH), _MOST_GROWTH))
    if spare is not None:
        size = min(size, whole_field + spare // max(map(len, meetings)))
    size = min(size, len(meetings))
    return Round(size) if size > whole_field else None


def _link_rivals(
    ranking: Ranking, meetings: Meetings, whole_field: int, goal: Adaptive
) -> Iterator[tuple[int, Pair]]:
    """Links each pair in doubt on every motion up to its next milestone.

    Two models are linked on a motion if a chain of its debates joins them. Most of the noise is in
    the speeches, which the chain already compares, so a direct debate would add little.
    """
    models = sorted(ranking.standings["model"])
    places = {model: place for place, model in enumerate(models)}
    chains = np.tile(np.arange(len(models)), (len(meetings), 1))

    def join(motion: int, a: int, b: int) -> bool:
        chain = chains[motion]
        if apart := bool(chain[a] != chain[b]):
            chain[chain == chain[a]] = chain[b]
        return apart

    for motion, pairs in enumerate(meetings):
        for first, second in pairs:
            join(motion, places[first], places[second])

    milestones = goal.milestones(len(meetings))
    targets = np.zeros((len(models), len(models)), dtype=int)
    for better, worse, shortfall in _in_doubt(ranking, goal).iter_rows():
        a, b = places[better], places[worse]
        played = max(int((chains[:, a] == chains[:, b]).sum()), whole_field)
        if ahead := [size for size in milestones if size > played]:
            # Passing over milestones that look sure to fall short saves rounds.
            needed = played * min(shortfall, _MOST_GROWTH)
            targets[a, b] = max([ahead[0], *(size for size in ahead if size <= needed)])

    for start, end in pairwise([0, *milestones]):
        _, groups = connected_components(targets >= end, directed=False)
        for motion in range(start, min(end, targets.max())):
            # Opponents are drawn by lot within a group of rivals. Pairing neighbours in the table
            # would leave the wider gaps resting on the very results that drew up the table.
            drawn = np.random.default_rng(motion).permutation(len(models)).tolist()
            for a, b in pairwise(sorted(drawn, key=groups.__getitem__)):
                if groups[a] == groups[b] and join(motion, a, b):
                    yield motion, pair_of(models[a], models[b])


def _in_doubt(ranking: Ranking, goal: Adaptive) -> pl.DataFrame:
    """The unsettled pairs, with the growth in evidence that each seems to need."""
    reach = pl.col("high") - pl.col("difference")
    shortfall = (reach / (pl.col("difference") + goal.tolerance)) ** 2
    return ranking.pairs.filter(~pl.col("settled")).select(
        "better", "worse", shortfall.fill_null(1)
    )
