import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

from debate.ratings.intervals import Estimate, correlation, kappa, mean, proportion

X, Y = pl.col("x"), pl.col("y")


def independent(**columns):
    return pl.DataFrame(columns).with_row_index("cluster")


@pytest.mark.parametrize("hits", [0, 1, 7, 15, 29, 30])
def test_independent_rows_give_the_exact_binomial(hits):
    exact = stats.binomtest(hits, 30)
    found = proportion(independent(x=np.arange(30) < hits), X, correction=False)
    assert found == pytest.approx((hits / 30, *exact.proportion_ci(), exact.pvalue))


def test_repeating_a_clusters_rows_adds_no_evidence():
    rows = independent(x=np.arange(30) < 20)
    assert proportion(pl.concat([rows] * 10), X) == pytest.approx(proportion(rows, X))


def test_few_clusters_give_a_value_alone():
    rows = independent(x=[1, 0, 1, 1])
    assert proportion(rows, X) == mean(rows, X) == Estimate(0.75)
    assert proportion(rows.clear(), X) == mean(rows.clear(), X) == Estimate()


def test_a_mean_of_independent_rows_is_students():
    x = np.random.default_rng(0).normal(0.3, 1, 12)
    exact = stats.ttest_1samp(x, 0)
    expected = (x.mean(), *exact.confidence_interval(), exact.pvalue)
    assert mean(independent(x=x), X) == pytest.approx(expected)


def test_correlation_agrees_with_scipy():
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    exact = stats.pearsonr(x, x + noise)
    found = correlation(independent(x=x, y=x + noise), X, Y)
    assert found.value == pytest.approx(exact.statistic)
    assert found[1:3] == pytest.approx(tuple(exact.confidence_interval()), abs=0.004)
    assert correlation(independent(x=x, y=x * 0 + 0.1), X, Y) == Estimate()


def test_kappa_agrees_with_statsmodels():
    rng = np.random.default_rng(0)
    x = rng.integers(3, size=900)
    y = np.where(rng.random(900) < 0.5, x, rng.integers(3, size=900))
    exact = cohens_kappa(stats.contingency.crosstab(x, y).count)
    found = kappa(independent(x=x, y=y), X, Y, (0, 1, 2))
    assert found[:3] == pytest.approx((exact.kappa, exact.kappa_low, exact.kappa_upp), abs=0.001)
