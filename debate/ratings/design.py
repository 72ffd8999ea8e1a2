"""A comparisons table as arrays, and the products that fitting needs."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from debate.errors import DebateError

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

MAX_MODELS = 2_000


class Design:
    """Stands for a matrix with a row for each comparison, and a column for each model (+1 as `a`,
    -1 as `b`) and then each term. Summing by pair of models is far cheaper than building it."""

    def __init__(self, comparisons: pl.DataFrame, terms: Sequence[str]) -> None:
        names = pl.concat([comparisons[seat].unique() for seat in "ab"]).unique().sort()
        if len(names) > MAX_MODELS:
            raise DebateError(f"There are {len(names):,} models. The limit is {MAX_MODELS:,}.")
        self.models: list[str] = names.to_list()
        seats = comparisons.select(pl.col("a", "b").cast(pl.Enum(names)).to_physical())
        self.a: Integers = seats["a"].to_numpy().astype(np.intp)
        self.b: Integers = seats["b"].to_numpy().astype(np.intp)
        self._pair = self.a * len(names) + self.b
        self.score = _floats(comparisons["score"])
        weighted = "weight" in comparisons.columns
        self.weight = _floats(comparisons["weight"]) if weighted else np.ones(len(self.score))
        self.cluster = _codes(comparisons["cluster"]) if "cluster" in comparisons.columns else None

        # A term that is zero throughout says nothing. The others are scaled so that one prior and
        # one tolerance suit them all, in whatever units they came.
        self.terms = [term for term in terms if (comparisons[term] != 0).any()]
        values = np.array([_floats(comparisons[term]) for term in self.terms])
        values = values.reshape(len(self.terms), len(self.score))
        self.term_scale: Floats = np.sqrt(
            np.einsum("tn,tn->t", values, values) / max(len(self.score), 1)
        )
        values /= self.term_scale[:, None]
        self.values: Floats = values
        self.size = len(self.models) + len(self.terms)
        met = self._by_pair(np.ones(len(self.score)))
        self._linked = met > 0
        self.counts: Floats = np.concatenate(
            [met.sum(axis=0) + met.sum(axis=1), np.count_nonzero(values, axis=1)]
        )
        """How many rows bear on each parameter."""

    def components(self) -> Integers:
        """Numbers the sets of models that results link, from 0 for the largest."""
        _, labels = connected_components(self._linked, directed=False)
        return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]

    def log_odds(self, parameters: Floats) -> Floats:
        strengths, effects = np.split(parameters, [len(self.models)])
        log_odds: Floats = np.subtract.outer(strengths, strengths).take(self._pair)
        if self.terms:
            log_odds += effects @ self.values
        return log_odds

    def total(self, rows: Floats) -> Floats:
        """Xᵀ rows."""
        return np.concatenate([self._net(rows), self.values @ rows])

    def gram(self, rows: Floats) -> Floats:
        """Xᵀ diag(rows) X."""
        count = len(self.models)
        met = self._by_pair(rows)
        met = met + met.T
        gram = np.empty((self.size, self.size))
        gram[:count, :count] = np.diag(met.sum(axis=1)) - met
        for index, values in enumerate(self.values, start=count):
            gram[index] = gram[:, index] = self.total(rows * values)
        return gram

    def exposure(self, rows: Floats) -> Floats:
        """The diagonal of `gram`."""
        met = self._by_pair(rows)
        terms = np.einsum("tn,tn,n->t", self.values, self.values, rows)
        return np.concatenate([met.sum(axis=0) + met.sum(axis=1), terms])

    def _net(self, rows: Floats) -> Floats:
        met = self._by_pair(rows)
        net: Floats = met.sum(axis=1) - met.sum(axis=0)
        return net

    def _by_pair(self, rows: Floats) -> Floats:
        count = len(self.models)
        sums = np.bincount(self._pair, rows, minlength=count * count)
        return sums.astype(np.float64, copy=False).reshape(count, count)


def _floats(column: pl.Series) -> Floats:
    return column.cast(pl.Float64).to_numpy()


def _codes(column: pl.Series) -> Integers:
    labels = column.unique().sort()
    codes = column.replace_strict(labels, np.arange(len(labels)), return_dtype=pl.Int64)
    return codes.to_numpy().astype(np.intp)
