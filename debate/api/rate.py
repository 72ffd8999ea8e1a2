"""`debate rate`."""

import logging
from pathlib import Path

import polars as pl

from debate.errors import DebateError
from debate.inputs.votes import read_votes
from debate.ratings.notes import counted
from debate.ratings.ranking import Ranking, rank

logger = logging.getLogger(__name__)


def rate(
    file: str | Path,
    *,
    a: str | None = None,
    b: str | None = None,
    winner: str | None = None,
    cluster: str | None = None,
    anchor: str | None = None,
    against: str | None = None,
) -> Ranking:
    """Rate a file of pairwise results: `model_a, model_b, winner` or `left, right, winner`.

    `a`, `b` and `winner` give other names for those columns. `cluster` names a column, such as the
    prompt or the voter, within which results are not independent. `anchor` fixes one model at
    1000, and `against` adds each model's difference from one.
    """
    votes = read_votes(file, a=a, b=b, winner=winner, cluster=cluster)
    contests = votes.filter(pl.col("a") != pl.col("b"))
    if contests.is_empty():
        raise DebateError(f"Every row of {file} sets a model against itself.")
    if skipped := votes.height - contests.height:
        logger.warning("Left out %s where a model meets itself.", counted(skipped, "row"))
    unit = "cluster" if cluster else "contest"
    return rank(contests, anchor=anchor, against=against, unit=unit)
