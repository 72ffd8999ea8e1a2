from collections import Counter
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from debate.tournament.pairings import EVERYONE, Planner, round_robin

SIZES = st.integers(2, 11)
MOTIONS = st.integers(1, 25)
OPPONENTS = st.sampled_from([1, 2, 3, 4, EVERYONE])


def plan(seats, motions, opponents, stored=(), focus=()):
    seats = [f"m{i}" for i in range(seats)] if isinstance(seats, int) else seats
    planner = Planner(seats, range(motions), opponents, list(stored))
    planner.plan(focus)
    return planner


def meetings(planner):
    return Counter(pair for pairs in planner.pairs.values() for pair in pairs)


@given(st.integers(2, 30))
def test_round_robin_has_each_pair_once(size):
    seats = sorted(map(str, range(size)))
    assert sorted(round_robin(seats)) == list(combinations(seats, 2))


@given(SIZES, MOTIONS, OPPONENTS)
def test_every_pair_meets_and_every_model_speaks_on_every_motion(size, motions, opponents):
    planner = plan(size, motions, opponents)
    assert len(meetings(planner)) == size * (size - 1) // 2
    assert all(len({seat for pair in p for seat in pair}) == size for p in planner.pairs.values())


@given(st.integers(3, 11), st.integers(6, 25))
def test_two_opponents_each_and_an_even_round_robin(size, motions):
    planner = plan(size, motions, 2)
    for pairs in planner.pairs.values():
        assert set(Counter(seat for pair in pairs for seat in pair).values()) == {2}
    counts = meetings(planner).values()
    assert max(counts) - min(counts) <= 1


@given(SIZES, MOTIONS, OPPONENTS)
def test_order_and_replanning_change_nothing(size, motions, opponents):
    first = plan(size, motions, opponents)
    backwards = [f"m{i}" for i in reversed(range(size))]
    assert plan(backwards, motions, opponents).pairs == first.pairs
    assert plan(backwards, motions, opponents, first.added).added == []


@given(SIZES, MOTIONS, OPPONENTS)
def test_a_newcomer_adds_only_its_own_pairings(size, motions, opponents):
    first = plan(size, motions, opponents)
    second = plan(size + 1, motions, opponents, first.added)
    assert all(f"m{size}" in (p.a, p.b) for p in second.added)
    assert {p.motion for p in second.added} == set(range(motions))
    assert plan(size, motions, opponents, first.added + second.added).pairs == first.pairs


@given(st.integers(3, 11), MOTIONS, OPPONENTS)
def test_removing_a_model_plans_nothing(size, motions, opponents):
    assert plan(size - 1, motions, opponents, plan(size, motions, opponents).added).added == []


def test_opponents_can_be_raised_and_lowered_again():
    two = plan(8, 10, 2)
    four = plan(8, 10, 4, two.added)
    assert all(two.pairs[m] < four.pairs[m] and len(four.pairs[m]) >= 16 for m in range(10))
    assert plan(8, 10, 2, two.added + four.added).pairs == two.pairs


def test_focus_meets_on_every_motion():
    assert meetings(plan(8, 10, 2, focus=["m5", "m1"]))["m1", "m5"] == 10


@given(SIZES, MOTIONS, st.sampled_from([3, 4, EVERYONE]), st.integers(1, 2))
def test_lowering_opponents_plans_no_new_debate(size, motions, high, low):
    many = plan(size, motions, high)
    few = plan(size, motions, low, many.added)
    assert all(few.pairs[motion] <= many.pairs[motion] for motion in range(motions))
    assert plan(size, motions, high, many.added + few.added).pairs == many.pairs
