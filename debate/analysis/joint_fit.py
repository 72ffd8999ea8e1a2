"""Several sets of scores rated in one fit, so that their ratings can be compared.

Judges read the same speeches, so their ratings err together. Giving each its own copy of every
model, with motions as shared clusters, puts that in the covariance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from debate.ratings.solver import Fit, fit


@dataclass(frozen=True)
class JointFit:
    fit: Fit
    places: list[dict[str, int]]
    """For each set of scores, where each model lies in the fit's arrays."""

    def linked_to(self, model: str) -> list[str]:
        """The models that every set of scores links with this one, itself included."""
        component = self.fit.component
        return [
            other
            for other in self.places[0]
            if all(
                model in at and other in at and component[at[other]] == component[at[model]]
                for at in self.places
            )
        ]


def fit_jointly(sets: Sequence[pl.DataFrame], terms: Sequence[str] = ()) -> JointFit:
    """Each set has terms of its own."""
    stacked = pl.concat(
        [
            scores.select(
                *(pl.concat_str(pl.lit(f"{index}:"), seat).alias(seat) for seat in "ab"),
                *("score", "cluster"),
                *(pl.col(term).alias(f"{index}:{term}") for term in terms),
            )
            for index, scores in enumerate(sets)
        ],
        how="diagonal",
    ).fill_null(0)
    fitted = fit(stacked, [f"{index}:{term}" for index in range(len(sets)) for term in terms])
    places: list[dict[str, int]] = [{} for _ in sets]
    for place, label in enumerate(fitted.models):
        index, _, model = label.partition(":")
        places[int(index)][model] = place
    return JointFit(fitted, places)
