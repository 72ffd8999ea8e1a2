"""Whether an adaptive run has reached its goal."""

from collections.abc import Iterator

import polars as pl

from debate.config.experiment import Adaptive, Experiment
from debate.ratings.notes import counted
from debate.ratings.ranking import Ranking


def widths(ranking: Ranking) -> pl.Series:
    """Infinite for a model with no interval."""
    return (ranking.standings["high"] - ranking.standings["low"]).fill_null(float("inf"))


def is_precise(ranking: Ranking, goal: Adaptive) -> bool:
    return goal.width is not None and (widths(ranking) <= goal.width).all()


def unsettled(ranking: Ranking) -> int:
    """How many pairs are in doubt, those that no results link included."""
    models = ranking.standings.height
    return models * (models - 1) // 2 - int(ranking.pairs["settled"].sum())


def stopping_notes(ranking: Ranking, experiment: Experiment) -> Iterator[str]:
    if (goal := experiment.adaptive) is None or not ranking.contests:
        return
    onward = "The run stops at its goal, at motions.count or at adaptive.debates."
    precise = is_precise(ranking, goal)
    settled = goal.tolerance is not None and not unsettled(ranking)
    if precise:
        yield f"The adaptive run reached its goal: no interval is over {goal.width:g} points wide."
    if settled:
        margin = f"{goal.tolerance:g} points " if goal.tolerance else ""
        yield f"The order is settled: no model is {margin}better than one listed above it."
    if not precise and not settled:
        if goal.tolerance is None:
            yield f"Some intervals are still over {goal.width:g} points wide. {onward}"
        else:
            yield (
                f"The order is not settled to within {goal.tolerance:g} points: "
                f"{counted(unsettled(ranking), 'pair')} in doubt. {onward}"
            )
    if experiment.looks > 1:
        yield (
            f"Intervals and separations allow for {experiment.looks} looks at the results. Close "
            "rivals play more debates than others, so compare ratings rather than points."
        )
