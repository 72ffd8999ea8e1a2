"""The Bradley-Terry model (1952), by Newton's method, with terms and clustered errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from debate.errors import DebateError
from debate.ratings.covariance import scatter
from debate.ratings.design import Design, Floats, Integers
from debate.ratings.intervals import Estimate, t_estimate

ELO = 400 / np.log(10)
"""Rating points to one unit of log-odds."""
PRIOR_SPREAD = 4.0
"""The prior's standard deviation in log-odds, about 700 rating points."""

_TOLERANCE = 1e-6
"""On the last step, which is still taken: Newton's method leaves about its square as error."""
_MAX_STEPS = 200
_THREADS = ThreadpoolController()


@dataclass(frozen=True)
class Fit:
    """Arrays hold the models and then the terms, in rating points."""

    models: list[str]
    terms: list[str]
    values: Floats
    """Models average 0 within each component."""
    covariance: Floats
    freedom: Floats
    """Degrees of freedom. NaN where there is too little evidence for an interval."""
    component: Integers
    """For each model. Models in different components are linked by no chain of results."""
    clusters: int

    def contrast(self, weights: Floats) -> Estimate:
        """A weighted sum of the values."""
        error = np.sqrt(max(float(weights @ self.covariance @ weights), 0))
        return t_estimate(float(weights @ self.values), error, self.freedom[weights != 0].min())

    def term(self, name: str) -> Estimate:
        """Rating points for one unit of the term. All null if it was zero throughout."""
        if name not in self.terms:
            return Estimate()
        place = len(self.models) + self.terms.index(name)
        return self.contrast((np.arange(len(self.values)) == place).astype(float))


def fit(
    comparisons: pl.DataFrame,
    terms: Sequence[str] = (),
    *,
    prior: bool = True,
    correction: bool = True,
) -> Fit:
    """Without `prior` this is maximum likelihood; without `correction`, the plain sandwich."""
    return solve(Design(comparisons, terms), prior=prior, correction=correction)


def solve(design: Design, *, prior: bool, correction: bool) -> Fit:
    # The matrices are small, and on busy cores waiting for BLAS's threads takes most of the time.
    with _THREADS.limit(limits=1, user_api="blas"):
        return _solve(design, prior, correction)


def _solve(design: Design, prior: bool, correction: bool) -> Fit:
    component = design.components()
    count = len(design.models)
    # Results fix only differences within a component. Penalising its mean pins that at zero.
    means = np.zeros((design.size, design.size))
    means[:count, :count] = np.equal.outer(component, component) / np.bincount(component)[component]
    penalty = means + np.eye(design.size) * prior / PRIOR_SPREAD**2
    try:
        values, residuals, curvature = _maximise(design, penalty)
        bread = (np.eye(design.size) - means) @ np.linalg.inv(curvature)
    except np.linalg.LinAlgError:
        raise DebateError("These results have no finite ratings without the prior.") from None
    middle, freedom = scatter(design, residuals, correction=correction)
    scale = ELO / np.concatenate([np.ones(count), design.term_scale])
    return Fit(
        models=design.models,
        terms=design.terms,
        values=values * scale,
        covariance=bread @ middle @ bread.T * np.outer(scale, scale),
        freedom=freedom,
        component=component,
        clusters=len(residuals) if design.cluster is None else design.cluster.max(initial=-1) + 1,
    )


def _maximise(design: Design, penalty: Floats) -> tuple[Floats, Floats, Floats]:
    """The best parameters, with the residuals and the curvature there."""

    def climb(values: Floats) -> tuple[Floats, Floats]:
        # The logistic function, by way of tanh: numpy's is several times as fast as scipy's expit.
        expected = np.tanh(design.log_odds(values / 2)) * 0.5 + 0.5
        return expected, design.total(design.weight * (design.score - expected)) - penalty @ values

    values = np.zeros(design.size)
    expected, slope = climb(values)
    for _ in range(_MAX_STEPS):
        curvature = design.gram(design.weight * expected * (1 - expected)) + penalty
        step = np.linalg.solve(curvature, slope)
        if np.abs(step).max(initial=0) < _TOLERANCE:
            return values + step, design.score - expected, curvature
        rise = slope @ step
        expected, slope = climb(values + step)
        while slope @ step < -0.1 * rise:  # Well past the top.
            step, rise = step / 2, rise / 2
            expected, slope = climb(values + step)
        values = values + step
    raise np.linalg.LinAlgError
