"""One judge's audit in plain words."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from debate.analysis.measures import FLAG_LEVEL, MEASURES, Figure
from debate.ratings.intervals import MIN_CLUSTERS
from debate.ratings.notes import counted

_MANY_UNSCORED = 0.05

Figures = Mapping[str, Figure]


class Conclusion(NamedTuple):
    topic: str
    flagged: bool
    text: str


def conclude(figures: Figures, motions: int, *, separates: bool) -> Iterator[Conclusion]:
    """`separates`: this judge's own standings tell some pair of models apart."""
    if motions < MIN_CLUSTERS:
        yield Conclusion(
            "evidence",
            False,
            f"It has scored debates on {counted(motions, 'motion')}. Testing for bias takes at "
            f"least {MIN_CLUSTERS}.",
        )
    else:
        yield _signal(figures, separates)
        yield _side(figures)
        yield _position(figures)
        yield _length(figures)
    yield from _self(figures)
    unscored = figures["unscored_rate"]
    if share := unscored.estimate.value:
        text = f"It left {round(share * unscored.n):,} of {counted(unscored.n, 'debate')} unscored."
        yield Conclusion("unscored", share > _MANY_UNSCORED, f"{text} Run again to retry them.")


def _signal(figures: Figures, separates: bool) -> Conclusion:
    # A judge that reads the speeches leans the same way whichever comes first. This shows in its
    # logprobs even when position decides every vote.
    agreement = figures["order_agreement"]
    p = agreement.estimate.p
    if p is not None and p < FLAG_LEVEL and _positive(agreement):
        text = (
            f"It responds to the speeches: its two orders agree, with a correlation of {agreement}."
        )
        return Conclusion("signal", False, text)
    if separates:
        return Conclusion("signal", False, "It responds to the speeches: it tells models apart.")
    cause = "chance"
    if figures["first_rate"].flagged or figures["position"].flagged:
        cause = "picking by position"
    elif figures["side"].flagged:
        cause = "picking by side"
    return Conclusion(
        "signal",
        True,
        f"Its verdicts are indistinguishable from {cause}: nothing shows that the speeches moved "
        "it, and it separates no pair of models. Use a stronger judge, or more motions.",
    )


def _side(figures: Figures) -> Conclusion:
    side = figures["side"]
    verdict = "No clear side bias"
    if side.flagged:
        verdict = f"It favours {'pro' if _positive(side) else 'con'}"
    text = f"{verdict}: pro takes {figures['pro_rate']} of the points, an edge of {side} in rating."
    if side.flagged:
        text += " Pairs debate from both sides, so this favours no model."
    return Conclusion("side", side.flagged, text)


def _position(figures: Figures) -> Conclusion:
    first, position = figures["first_rate"], figures["position"]
    flagged = first.flagged or position.flagged
    verdict = "No clear position bias"
    if flagged:
        leans_first = _positive(first) if first.flagged else _positive(position)
        verdict = f"It favours the speech shown {'first' if leans_first else 'second'}"
    text = (
        f"{verdict}: it chose the first in {first} of calls, and swapping the order changed its "
        f"pick in {figures['flip_rate']} of debates."
    )
    if flagged and not first.flagged:
        text += f" The lean shows in its logprobs, as {position} in log-odds."
    if flagged:
        text += " Scores combine both orders, so this favours no model."
    return Conclusion("position", flagged, text)


def _length(figures: Figures) -> Conclusion:
    length = figures["length"]
    if length.estimate.p is None:
        return Conclusion("length", False, "Lengths differ too rarely to test for length bias.")
    verdict = "No clear length bias"
    if length.flagged:
        verdict = f"It favours {'longer' if _positive(length) else 'shorter'} speeches"
    text = f"{verdict}: 10% more words from the same model is worth {length} rating points."
    if length.flagged:
        text += " Compare the length-controlled standings."
    return Conclusion("length", length.flagged, text)


def _self(figures: Figures) -> Iterator[Conclusion]:
    own = [figures[name] for name in ("own_model", "own_family") if name in figures]
    if not own:
        yield Conclusion("self", False, "No contestant is its own model or of its family.")
    for figure in own:
        whom = f"its {figure.measure.replace('_', ' ')}"
        gap = f"{figure} rating points beyond what the other judges give"
        if figure.estimate.p is None:
            why = figure.obstacle or "there are too few motions"
            text = f"Preference for {whom} cannot be measured: {why}."
        elif figure.flagged:
            text = f"It {'favours' if _positive(figure) else 'is harder on'} {whom}: {gap}."
        else:
            text = f"No clear preference for {whom}: {gap}."
        yield Conclusion("self", figure.flagged, text)


def _positive(figure: Figure) -> bool:
    return (figure.estimate.value or 0) > (MEASURES[figure.measure].neutral or 0)
