import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from debate.analysis.judge_check_intervals import pair_mean, pair_rate

RIGHT = pl.col("right")


def table(a, b, right):
    return pl.DataFrame({"text_a": a, "text_b": b, "right": right})


def test_intervals_cover_when_texts_recur():
    """A judge misreads some texts, and so errs in most pairs that hold one."""
    rng = np.random.default_rng(0)
    covered = naive = 0
    for _ in range(300):
        clear = rng.random(40) < 0.85
        a = rng.integers(40, size=300)
        b = (a + rng.integers(1, 40, size=300)) % 40
        right = rng.random(300) < np.where(clear[a] & clear[b], 0.9, 0.3)
        truth = 0.85**2 * 0.9 + (1 - 0.85**2) * 0.3
        rate, low, high, _ = pair_rate(table(a, b, right), RIGHT)
        covered += low <= truth <= high
        naive += abs(rate - truth) < 1.96 * np.sqrt(rate * (1 - rate) / 300)
    assert 0.92 <= covered / 300 <= 0.99 and naive / 300 < 0.75


def test_independent_pairs_get_the_usual_intervals():
    pairs = table(range(400), range(400, 800), [1, 1, 1, 0] * 100)
    assert pair_rate(pairs, RIGHT)[:3] == pytest.approx((0.75, 0.7053, 0.7899), abs=1e-3)
    assert pair_mean(pairs, RIGHT)[:3] == pytest.approx((0.75, 0.7074, 0.7926), abs=1e-3)


def test_pairs_that_all_share_a_text_get_no_interval():
    assert pair_rate(table([0] * 50, range(1, 51), [1, 0] * 25), RIGHT) == (0.5, None, None, None)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(31, 60), st.booleans()), min_size=1))
def test_repeating_or_mirroring_pairs_adds_no_certainty(rows):
    a, b, right = map(list, zip(*rows, strict=True))
    once = pair_rate(table(a, b, right), RIGHT)
    twice = pair_rate(table(a + b, b + a, right * 2), RIGHT)
    assert twice.value == pytest.approx(once.value)
    assert (once.low is None) == (twice.low is None)
    if once.low is not None:
        assert 0 <= once.low <= once.value <= once.high <= 1
        assert twice.high - twice.low >= once.high - once.low - 1e-9
