"""Whether a judge rates its own model or family higher than the other judges do.

A plain gap in scores would accuse any sharp judge whose own model is strong, since it gives every
good speech more. So the judge's ratings are regressed on the others' ratings of the same debates,
which allows for its scale, and the figure is how far its own models stand above that line.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from debate.analysis.families import same_family, same_model
from debate.analysis.joint_fit import fit_jointly
from debate.analysis.outcomes import Outcomes
from debate.ratings.design import Floats
from debate.ratings.intervals import Estimate
from debate.ratings.solver import Fit
from debate.store.manifest import Entrant

Relation = Callable[[Entrant, Entrant], bool]

_NO_COVARIANCE = 1e-6


class SelfPreference(NamedTuple):
    estimate: Estimate = Estimate()
    """In rating points, on this judge's scale."""
    debates: int = 0
    """Those that set one of its own against an outsider, and that an impartial judge scored too."""
    obstacle: str | None = None
    """Why it cannot be measured."""


def relatives(outcomes: Outcomes, judge: Entrant, related: Relation) -> list[str]:
    return [entrant.name for entrant in outcomes.manifest.contestants if related(judge, entrant)]


def self_preference(outcomes: Outcomes, judge: Entrant, own: list[str]) -> SelfPreference:
    others = [other for other in outcomes.manifest.judges if other != judge]
    if not others:
        return SelfPreference(obstacle="there is no other judge to compare with")
    impartial = pl.concat([_impartial_scores(outcomes, other) for other in others])
    both = (
        outcomes.verdicts_of(judge.name)
        .drop_nulls("score")
        .join(impartial.group_by("debate").mean(), on="debate", maintain_order="left")
    )
    at_stake = both.filter(_one_side_in(own))
    if at_stake.is_empty():
        return SelfPreference(obstacle="no unrelated judge has scored it against an outsider")

    # Side and length are fitted too: a liking for long speeches is not self-regard.
    joint = fit_jointly([both, both.with_columns(score="reference")], ["side", "length"])
    models = joint.linked_to(at_stake["a"][0])
    if len(models) < 3:
        return SelfPreference(obstacle="it takes three contestants to allow for the judge's scale")
    mine, theirs = ([places[model] for model in models] for places in joint.places)
    gap = _above_the_line(joint.fit, mine, theirs, np.isin(models, own).astype(float))
    if gap is None:
        return SelfPreference(obstacle="the judges do not agree enough on the other models")
    return SelfPreference(gap, at_stake.height)


def _above_the_line(fit: Fit, mine: list[int], theirs: list[int], own: Floats) -> Estimate | None:
    """Both sets of ratings are noisy, so the true slope lies between those from regressing each on
    the other (Frisch's bounds). The interval spans both, and the value is the less certain one."""
    kinds = np.c_[own, 1 - own]
    level = np.eye(len(own)) - kinds @ np.linalg.pinv(kinds)
    lead = own / own.sum() - (1 - own) / (1 - own).sum()
    my_spread, their_spread = level @ fit.values[mine], level @ fit.values[theirs]
    if my_spread @ their_spread < _NO_COVARIANCE:
        return None
    gaps = []
    for places, spread in ((theirs, their_spread), (mine, my_spread)):
        slope = (spread @ my_spread) / (spread @ their_spread)
        line = lead - spread * (lead @ fit.values[places]) / (spread @ spread)
        weights = np.zeros(len(fit.values))
        weights[mine], weights[theirs] = line, -slope * line
        gaps.append(fit.contrast(weights))
    ends = [end for gap in gaps for end in (gap.low, gap.high) if end is not None]
    weaker = max(gaps, key=lambda gap: gap.p or 0)
    if not ends:
        return weaker
    opposed = (gaps[0].value or 0) * (gaps[1].value or 0) < 0
    return Estimate(weaker.value, min(ends), max(ends), 1.0 if opposed else weaker.p)


def _impartial_scores(outcomes: Outcomes, judge: Entrant) -> pl.DataFrame:
    stakes = [_one_side_in(relatives(outcomes, judge, tie)) for tie in (same_model, same_family)]
    scores = outcomes.verdicts_of(judge.name).filter(~pl.any_horizontal(stakes))
    return scores.select("debate", reference="score").drop_nulls()


def _one_side_in(models: list[str]) -> pl.Expr:
    return pl.col("a").is_in(models) != pl.col("b").is_in(models)
