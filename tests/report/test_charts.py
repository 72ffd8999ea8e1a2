from hypothesis import given
from hypothesis import strategies as st

from debate.report.charts import Chart, Mark
from debate.report.plots import labels
from debate.report.wording import decimal, percent


@given(st.lists(st.floats(-3000, 5000), min_size=1, max_size=5), st.floats(0, 500))
def test_every_mark_lies_on_an_axis_with_distinct_labels(ratings, reach):
    rows = {str(at): [Mark(at, at - reach, at + reach)] for at in ratings}
    chart = Chart("Rating", rows, reference=1000)
    for at in (min(ratings) - reach, max(ratings) + reach, 1000):
        assert 0 <= float(chart.across(at).rstrip("%")) <= 100
    assert len({chart.show(tick) for tick in chart.ticks}) == len(chart.ticks)


@given(st.lists(st.text("ab", max_size=12), unique=True, max_size=9))
def test_shortened_names_stay_distinct(names):
    short = labels(names, letters=6)
    assert len(set(short)) == len(names)
    assert all(len(label) <= 6 + len(" #1") for label in short)


def test_rounding_never_hides_an_exception():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == (
        ["0%", "<1%", "50%", ">99%", "100%"]
    )
    assert decimal(-0.001) == "0.00"
