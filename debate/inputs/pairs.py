"""Labelled pairs: two texts that argue the same side, and which of them is better."""

import logging
from collections.abc import Sequence
from os import PathLike

import polars as pl

from debate.errors import DebateError
from debate.inputs.table import LINE, Column, locate, read_table
from debate.text.digest import digest

logger = logging.getLogger(__name__)

MAX_PAIRS = 200_000
MAX_BYTES = 500_000_000
MAX_CHARACTERS = 100_000

_TEXTS = ("motion", "a", "b")
_TIES = ("tie", "draw")
_MOTIONS_SHOWN = 20


def read_pairs(path: str | PathLike[str]) -> pl.DataFrame:
    """motion, a, b, and winner ("a" or "b"). Pairs with no right answer are left out."""
    names = (*_TEXTS, "winner")
    rows = read_table(path, [*map(Column, names)], max_bytes=MAX_BYTES, max_rows=MAX_PAIRS)
    winner = pl.col("winner").str.to_lowercase()
    faults = [(pl.col(name).is_null(), f"{name!r} is blank") for name in names]
    faults += [
        (pl.col(name).str.len_chars() > MAX_CHARACTERS, f"{name!r} is over 100,000 characters")
        for name in _TEXTS
    ]
    for wrong, problem in faults:
        if (found := rows.filter(wrong)).height:
            raise DebateError(f"{locate(path, found[LINE][0])}: {problem}.")
    if (found := rows.filter(~winner.is_in(["a", "b", *_TIES]))).height:
        raise DebateError(
            f"{locate(path, found[LINE][0])}: unknown winner {found['winner'][0][:60]!r}. "
            "Write 'a', 'b' or 'tie'."
        )
    decided = rows.filter(~winner.is_in(_TIES), pl.col("a") != pl.col("b"))
    if decided.is_empty():
        raise DebateError(f"{path} has no pair of two different texts with a winner.")
    if left_out := rows.height - decided.height:
        logger.info("Left out %d pairs that are ties, or have the same text twice.", left_out)
    return decided.select(*_TEXTS, winner)


def select_motions(
    pairs: pl.DataFrame, only: Sequence[str], hold_out: Sequence[str]
) -> pl.DataFrame:
    """A motion is named by any part of its text, in any letter case."""
    motions: list[str] = pairs["motion"].unique(maintain_order=True).to_list()

    def named(parts: Sequence[str]) -> set[str]:
        found = set()
        for part in parts:
            if not (matches := {m for m in motions if part.casefold() in m.casefold()}):
                shown = "".join(f"\n  {motion[:150]}" for motion in motions[:_MOTIONS_SHOWN])
                raise DebateError(f"No motion contains {part!r}. The motions include:{shown}")
            found |= matches
        return found

    kept = (named(only) if only else set(motions)) - named(hold_out)
    if not kept:
        raise DebateError("Every motion is held out, so no pair is left.")
    return pairs.filter(pl.col("motion").is_in(kept))


def draw_pairs(pairs: pl.DataFrame, limit: int | None, seed: int) -> pl.DataFrame:
    """The draw ignores the file's order, and a larger limit keeps the pairs of a smaller one."""
    lots = pl.Series([digest(seed, *row) for row in pairs.select(*_TEXTS, "winner").iter_rows()])
    return pairs[lots.arg_sort()[:limit]]
