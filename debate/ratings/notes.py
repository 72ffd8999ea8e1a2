"""A league table in plain words."""

from collections.abc import Iterable, Iterator

import polars as pl

from debate.ratings.intervals import MIN_CLUSTERS

_NAMES_SHOWN = 8


def finding(standings: pl.DataFrame, pairs: pl.DataFrame, unit: str) -> str:
    if pairs.is_empty():
        return "There are no results yet."
    several = standings["component"].drop_nulls().n_unique() > 1
    field = standings.filter(component=1)
    leaders = field.filter(rank=1)["model"]
    rivals = field.filter(pl.col("rank") > 1, best_rank=1)["model"]
    if len(leaders) > 1:
        words = f"{listed(leaders)} share the highest rating"
    elif pairs["low"].is_null().all():
        words = f"{leaders[0]} has the highest rating so far"
    elif rivals.is_empty():
        words = f"{leaders[0]} is clearly first"
    else:
        words = f"{leaders[0]} has the highest rating, but is not separated from {listed(rivals)}"
    words = f"In the largest group, {words}." if several else f"{words}."
    if pairs["low"].is_null().all():
        return words
    words += f" Separated: {pairs['separated'].sum():,} of {counted(pairs.height, 'pair')}."
    more = pairs.filter(~pl.col("separated"))["more_needed"].sort(nulls_last=True)
    if len(more) and (middle := more[(len(more) - 1) // 2]) is not None:
        which = "the last pair" if len(more) == 1 else "half of the rest"
        amount = counted(middle, f"more {unit}")
        words += f" If the gaps are real, about {amount} would separate {which}."
    return words


def caveats(standings: pl.DataFrame, clusters: int, unit: str, anchor: str | None) -> Iterator[str]:
    if not clusters:
        return
    rated = standings.filter(pl.col("rating").is_not_null())
    if clusters < MIN_CLUSTERS:
        yield (
            f"So small a run is a demonstration, not a ranking: it has results from "
            f"{counted(clusters, unit)}, and intervals need at least {MIN_CLUSTERS}."
        )
    elif len(thin := rated.filter(pl.col("low").is_null())["model"]):
        who = "a model, like the anchor," if anchor in rated["model"] else "a model"
        yield f"No interval for {listed(thin)}: {who} needs results from {MIN_CLUSTERS} {unit}s."
    groups = rated.partition_by("component", maintain_order=True)
    if len(groups) > 1:
        named = "; ".join(listed(group["model"]) for group in groups[:_NAMES_SHOWN])
        more = f"; and {len(groups) - _NAMES_SHOWN:,} more" if groups[_NAMES_SHOWN:] else ""
        yield (
            f"These {len(groups):,} groups never met, so each is ranked alone and ratings cannot "
            f"be compared between them: {named}{more}."
        )
    if len(waiting := standings.filter(pl.col("rating").is_null())["model"]):
        yield f"No result yet for {listed(waiting)}."
    if anchor in waiting:
        yield f"Until the anchor, {anchor}, has a result, ratings average 1000."
    for never, other in (("losses", "won"), ("wins", "lost")):
        spotless = rated.filter(pl.col(never) + pl.col("draws") == 0)["model"]
        if len(spotless) and clusters >= MIN_CLUSTERS:
            yield f"{listed(spotless)} {other} every contest, so the gap may be larger than shown."


def listed(names: Iterable[str]) -> str:
    """ "a, b and c", or the first few and how many more."""
    shown = list(names)
    if len(shown) > _NAMES_SHOWN + 1:
        shown[_NAMES_SHOWN:] = [f"{len(shown) - _NAMES_SHOWN:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
