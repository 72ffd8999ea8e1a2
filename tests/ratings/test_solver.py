import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from debate import DebateError
from debate.ratings import covariance
from debate.ratings.solver import ELO, fit

PLAIN = {"prior": False, "correction": False}
TERMS = ["side", "length"]


def problem(seed, rows=400):
    """Wins, ties and probabilities, with two terms and uneven clusters."""
    rng = np.random.default_rng(seed)
    models = rng.integers(2, 9)
    a = rng.integers(models, size=rows)
    b = (a + rng.integers(1, models, size=rows)) % models
    strengths, length = rng.normal(0, 0.7, models), rng.normal(0, 40, rows)
    chance = expit(strengths[a] - strengths[b] + 0.3 + length / 100)
    kinds = [rng.random(rows) < chance, np.full(rows, 0.5), expit(rng.normal(4 * chance - 2))]
    return pl.DataFrame(
        {
            "a": a.astype(str),
            "b": b.astype(str),
            "score": np.choose(rng.choice(3, rows, p=[0.6, 0.1, 0.3]), kinds),
            "weight": rng.uniform(0.5, 2, rows),
            "cluster": rng.geometric(0.08, rows),
            "side": np.ones(rows),
            "length": length,
        }
    )


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_statsmodels(seed, clustered):
    table = problem(seed)
    ours = fit(table if clustered else table.drop("cluster"), TERMS, **PLAIN)
    seats = [(table["a"] == m).cast(int) - (table["b"] == m).cast(int) for m in ours.models[1:]]
    design = np.column_stack([*seats, table[TERMS]])
    groups = table["cluster"].to_numpy() if clustered else np.arange(table.height)
    theirs = sm.GLM(
        table["score"].to_numpy(),
        design,
        family=sm.families.Binomial(),
        var_weights=table["weight"].to_numpy(),
    ).fit(cov_type="cluster", cov_kwds={"groups": groups, "use_correction": False}, tol=1e-12)

    against_first = np.eye(len(ours.values))[1:] / ELO
    against_first[: len(seats), 0] = -1 / ELO
    assert against_first @ ours.values == pytest.approx(theirs.params, abs=1e-7)
    spread = against_first @ ours.covariance @ against_first.T
    assert spread == pytest.approx(theirs.cov_params(), rel=1e-4, abs=1e-9)


def test_order_of_rows_and_seats_changes_nothing():
    table = problem(1)
    swapped = table.with_columns(-pl.col(TERMS), a="b", b="a", score=1 - pl.col("score"))
    one, other = fit(table, TERMS), fit(swapped.reverse(), TERMS)
    assert other.values == pytest.approx(one.values)
    assert other.covariance == pytest.approx(one.covariance)
    assert other.freedom == pytest.approx(one.freedom)


def test_a_terms_units_change_only_its_own_value():
    table = problem(2)
    one, other = fit(table, TERMS), fit(table.with_columns(pl.col("length") * 1e6), TERMS)
    assert other.values[:-1] == pytest.approx(one.values[:-1])
    assert other.term("length").scaled(1e6) == pytest.approx(one.term("length"))


def test_many_clusters_give_the_same_errors_by_the_sparse_route(monkeypatch):
    dense = fit(problem(3), TERMS)
    monkeypatch.setattr(covariance, "_DENSE_CELLS", 0)
    assert fit(problem(3), TERMS).covariance == pytest.approx(dense.covariance)


def test_the_prior_does_not_move_well_measured_models():
    table = problem(4, rows=4000)
    assert fit(table).values == pytest.approx(fit(table, prior=False).values, abs=0.2)


def test_a_clean_sweep_needs_the_prior():
    sweep = pl.DataFrame({"a": ["x"] * 9, "b": "y", "score": 1.0})
    with pytest.raises(DebateError, match="no finite ratings"):
        fit(sweep, prior=False)


ROWS = st.tuples(
    st.sampled_from("abcdef"),
    st.sampled_from("abcdef"),
    st.sampled_from([0.0, 0.5, 1.0]) | st.floats(0, 1),
    st.sampled_from([0.01, 1.0, 1000.0]),
    st.integers(0, 7),
    st.sampled_from([0.0, -1.0, 0.1, 500.0]),
).filter(lambda row: row[0] != row[1])


@settings(max_examples=150)
@given(st.lists(ROWS, min_size=1, max_size=30))
def test_any_results_give_a_centred_optimum_and_a_valid_covariance(rows):
    table = pl.DataFrame(rows, schema=["a", "b", "score", "weight", "cluster", "x"], orient="row")
    found = fit(table, ["x"])
    ratings = dict(zip(found.models, found.values / ELO, strict=False))
    assert np.bincount(found.component, list(ratings.values())) == pytest.approx(0, abs=1e-6)
    assert np.linalg.eigvalsh(found.covariance).min() > -1e-6 * found.covariance.max()

    effect = (found.term("x").value or 0) / ELO
    slopes = {model: -rating / 16 for model, rating in ratings.items()}
    for a, b, score, weight, _, x in rows:
        pull = weight * (score - expit(ratings[a] - ratings[b] + effect * x))
        slopes[a] += pull
        slopes[b] -= pull
    assert list(slopes.values()) == pytest.approx([0] * len(slopes), abs=1e-5)
