"""How much the evidence varies from cluster to cluster: the middle of the sandwich estimator.

The small-sample correction has three parts.
- A cluster pulls the fit towards itself, which shrinks its residuals. Each is scaled back up by
  its share of the evidence on that parameter (after Fay and Graubard, 2001).
- Degrees of freedom come from the effective number of clusters, so one voter who casts most of a
  model's votes counts as little more than one voter.
- A model that has never lost has no residuals to speak of, and would look certain. So each
  parameter is allowed one upset that has not been seen, as decisive as its own results are.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from debate.ratings.design import Design, Floats, Integers
from debate.ratings.intervals import MIN_CLUSTERS

_MAX_SHARE = 0.9
_DENSE_CELLS = 10_000_000


class Scatter(NamedTuple):
    matrix: Floats
    freedom: Floats
    """For each parameter. NaN where too few clusters bear on it."""


def scatter(design: Design, residuals: Floats, *, correction: bool) -> Scatter:
    pulls = design.weight * residuals
    evidence = design.exposure(design.weight)
    if design.cluster is None:
        counts = design.counts
        concentration = design.exposure(design.weight**2) / evidence**2
        if correction:
            share = design.weight / np.minimum(evidence[design.a], evidence[design.b])
            pulls = _unshrunk(pulls, share)
        matrix = design.gram(pulls**2)
    else:
        sums = _by_cluster(design, design.cluster, pulls)
        share = sums.data.imag / evidence[sums.indices]
        counts = _tally(sums.indices, np.sign(share), design.size)
        concentration = _tally(sums.indices, share**2, design.size)
        totals = _unshrunk(sums.data.real, share) if correction else sums.data.real.copy()
        matrix = _cross(sparse.csr_array((totals, sums.indices, sums.indptr), shape=sums.shape))
    if not correction:
        return Scatter(matrix, np.full(design.size, np.inf))
    freedom = np.maximum(1 / concentration - 1, 1)
    enough = counts >= MIN_CLUSTERS
    return Scatter(matrix + np.diag(_upsets(design)), np.where(enough, freedom, np.nan))


def _tally(places: NDArray[np.int32], values: Floats, size: int) -> Floats:
    return np.bincount(places, values, size).astype(np.float64)


def _unshrunk(pulls: Floats, share: Floats) -> Floats:
    return np.asarray(pulls / np.sqrt(1 - np.minimum(share, _MAX_SHARE)))


def _upsets(design: Design) -> Floats:
    # The added quarter is one decisive result, without which nothing but draws would be certain.
    decisive = (design.score - 0.5) ** 2 + 0.25 / max(len(design.score), 1)
    return design.exposure(design.weight**2 * decisive) / design.counts


def _by_cluster(
    design: Design, cluster: Integers, pulls: Floats
) -> "sparse.csr_array[np.complex128]":
    """Clusters by parameters. Real parts sum the pulls and imaginary parts the weights, so that
    one pass gives both in the same order."""
    weight = 1j * design.weight
    cells = [pulls + weight, weight - pulls]
    cells += [pulls * values + weight * values**2 for values in design.values]
    terms = [np.full(len(pulls), index) for index in range(len(design.models), design.size)]
    where = np.tile(cluster, len(cells)), np.concatenate([design.a, design.b, *terms])
    shape = (cluster.max(initial=0) + 1, design.size)
    return sparse.csr_array((np.concatenate(cells), where), shape=shape)


def _cross(totals: "sparse.csr_array[np.float64]") -> Floats:
    if totals.shape[0] * totals.shape[1] > _DENSE_CELLS:
        return np.asarray((totals.T @ totals).toarray())
    dense = totals.toarray()
    return dense.T @ dense
