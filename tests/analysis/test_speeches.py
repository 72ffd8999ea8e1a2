import polars as pl

from debate.analysis.speeches import COSTS, costs, word_windows

SPEECHES = pl.DataFrame(
    {
        "model": ["a", "a", "a", "a", "b"],
        "words": [200, 100, 300, 0, 180],
        "fit": ["unaided", "short", "unaided", "forfeit", "trimmed"],
        **dict.fromkeys(COSTS, 10),
    }
)


def test_shares_of_each_fit_and_length_without_forfeits():
    assert word_windows(SPEECHES).rows() == [
        ("a", 4, 200, 0.5, 0, 0, 0.25, 0.25),
        ("b", 1, 180, 0, 1, 0, 0, 0),
    ]


def test_a_model_that_debates_and_judges_is_costed_in_each_role():
    judgements = pl.DataFrame({"judge": ["a", "a"], **dict.fromkeys(COSTS, 3)})
    timings = pl.DataFrame(
        {"model": ["a", "c", "a"], "role": ["contestant"] * 2 + ["judge"], "seconds": [5.0, 0, 7]}
    )
    table = costs(SPEECHES, judgements, timings)
    assert table.select("model", "role", "seconds", "calls").rows() == [
        ("a", "contestant", 5, 40),
        ("c", "contestant", 0, 0),
        ("a", "judge", 7, 6),
    ]
