"""The judge audit: what sways each judge, with an n and an interval for every figure."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from debate.analysis.agreement import judge_agreement
from debate.analysis.conclusions import conclude
from debate.analysis.families import same_family, same_model
from debate.analysis.judge_rates import ORDERS, RATES, rates
from debate.analysis.measures import MEASURES, Figure
from debate.analysis.outcomes import Outcomes
from debate.analysis.self_preference import relatives, self_preference
from debate.ratings.intervals import Estimate, correlation, mean, proportion
from debate.ratings.ranking import rank
from debate.ratings.solver import fit
from debate.store.manifest import Entrant

__all__ = ["MEASURES", "Audit", "audit_judges"]

_FIGURES = {
    **dict.fromkeys(("judge", "measure"), pl.String),
    "n": pl.Int64,
    **dict.fromkeys(Estimate._fields, pl.Float64),
    "flagged": pl.Boolean,
    "obstacle": pl.String,
}
_CONCLUSIONS = {"judge": pl.String, "topic": pl.String, "flagged": pl.Boolean, "text": pl.String}


@dataclass(frozen=True)
class Audit:
    figures: pl.DataFrame
    """judge, measure (a key of `MEASURES`), n (debates), value, low, high, p, flagged (a bias was
    found), obstacle (why there is no value). own_model and own_family have a row only where the
    judge has such a contestant."""
    conclusions: pl.DataFrame
    """judge, topic, flagged (the reader should worry), text (a sentence or two in plain words).
    Topics: signal, side, position, length, self, unscored; or evidence alone, if too little."""
    agreement: pl.DataFrame
    """See `judge_agreement`. Empty with one judge."""


def audit_judges(outcomes: Outcomes) -> Audit:
    figures, conclusions = [], []
    for judge in outcomes.manifest.judges:
        tried = outcomes.verdicts_of(judge.name)
        scored = tried.drop_nulls("score")
        found = {
            figure.measure: figure for figure in (*_measure(tried, scored), *_own(outcomes, judge))
        }
        figures += [
            (
                judge.name,
                figure.measure,
                figure.n,
                *figure.estimate,
                figure.flagged,
                figure.obstacle,
            )
            for figure in found.values()
        ]
        separates = rank(scored).pairs["separated"].any()
        said = conclude(found, scored["cluster"].n_unique(), separates=separates)
        conclusions += [(judge.name, *conclusion) for conclusion in said]
    return Audit(
        figures=pl.DataFrame(figures, schema=_FIGURES, orient="row"),
        conclusions=pl.DataFrame(conclusions, schema=_CONCLUSIONS, orient="row"),
        agreement=judge_agreement(outcomes),
    )


def _measure(tried: pl.DataFrame, scored: pl.DataFrame) -> Iterator[Figure]:
    count, shares = scored.height, rates(scored)
    # Strengths are fitted with the terms, so a strong model that writes at length is no bias.
    terms = fit(scored, ["side", "length"])
    yield Figure("pro_rate", count, shares["pro"])
    yield Figure("side", count, terms.term("side"))

    yield Figure("first_rate", count, shares["first"])
    yield Figure("flip_rate", count, shares["flip"]._replace(p=None))
    log_odds = [pl.col(f"{order}_log_odds") for order in ORDERS]
    graded = scored.filter(*(order.is_not_null() for order in log_odds))
    position = mean(graded, (log_odds[0] + log_odds[1]) / 2)
    obstacle = "the judge gave no logprobs" if count and graded.is_empty() else None
    yield Figure("position", graded.height, position, obstacle)

    votes = [pl.col(f"{order}_winner") == "A" for order in ORDERS]
    for_first = log_odds if graded.height == count else votes
    pro_first, con_first = (order.cast(pl.Float64).rank() for order in for_first)
    yield Figure("order_agreement", count, correlation(scored, pro_first, -con_first))

    uneven = scored.filter(pl.col("length") != 0)
    longer = pl.when(pl.col("length") > 0).then(RATES["pro"]).otherwise(1 - RATES["pro"])
    yield Figure("longer_rate", uneven.height, proportion(uneven, longer))
    yield Figure("length", uneven.height, terms.term("length").scaled(float(np.log(1.1))))

    unscored = proportion(tried, pl.col("score").is_null())
    yield Figure("unscored_rate", tried.height, unscored._replace(p=None))


def _own(outcomes: Outcomes, judge: Entrant) -> Iterator[Figure]:
    itself, kin = (relatives(outcomes, judge, tie) for tie in (same_model, same_family))
    for measure, own in (("own_model", itself), ("own_family", kin if kin != itself else [])):
        if own:
            estimate, debates, obstacle = self_preference(outcomes, judge, own)
            yield Figure(measure, debates, estimate, obstacle)
