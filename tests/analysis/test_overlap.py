from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from debate.analysis.correlation import correlations
from debate.analysis.keywords import STOPWORDS, content_words
from debate.analysis.overlap import (
    distributions,
    length_against_overlap,
    overlap_against_winning,
    speech_overlap,
    speech_results,
)


def words_of(text):
    return content_words(pl.DataFrame({"text": [text]}))["word"].to_list()


def measures(motion, *texts, fit="unaided"):
    speeches = pl.DataFrame({"speech": range(len(texts)), "motion": 1, "fit": fit, "text": texts})
    motions = pl.DataFrame({"motion": [1], "text": [motion]})
    return speech_overlap(speeches, motions).select("coverage", "overlap").rows()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("This House would ban zoos.", "ban zoos"),
        ("THIS HOUSE believes that zoos don\u2019t educate", "zoos educate"),
        ("THBT house arrest is fair", "house arrest fair"),
        ("This House, as NATO, regrets nothing", "nato regrets nothing"),
        ("This household's 3 cafés", "household 3 cafés"),
        ("शिक्षा मुफ़्त", "शिक्षा मुफ़्त"),
        ("本院认为应该禁止动物园。", "禁止 止动 动物 物园"),
        ("AI的发展，很快", "ai 发展 很快"),
        ("", ""),
    ],
)
def test_content_words(text, words):
    assert words_of(text) == words.split()


def test_coverage_counts_any_use_and_overlap_only_the_most_frequent():
    speech = "Animals, animals, animals! Zoos cage them; ZOOS profit. Ban them."
    assert measures("This House would ban zoos", speech, "Nothing relevant.", "...") == [
        (1.0, 0.5),
        (0.0, 0.0),
        (0.0, 0.0),
    ]


def test_the_formula_is_not_content_in_a_speech_either():
    assert measures("Abolish house arrest", "This House, this House, would abolish it") == [
        (1 / 3, 1 / 3)
    ]


def test_chinese_keywords_are_found_wherever_they_start():
    on, shifted, off = measures("禁止动物园", "禁止动物园。", "请禁止动物园。", "今天天气很好。")
    assert (on[0], shifted[0], off[0]) == (1, 1, 0)


def test_nothing_is_measured_without_keywords_or_a_speech():
    assert measures("This House would", "Zoos") == [(None, None)]
    assert measures("Ban zoos", "", fit="forfeit") == [(None, None)]


VOCABULARY = st.sampled_from(["ban", "zoos", "tax", "art", "war", "school", "vote", "the", "of"])


@settings(max_examples=40)
@given(st.lists(VOCABULARY, max_size=4), st.lists(st.lists(VOCABULARY), min_size=1, max_size=5))
def test_agrees_with_the_plain_definition(motion, speeches):
    keywords = set(motion) - STOPWORDS
    expected = []
    for speech in speeches:
        counts = Counter(word for word in speech if word not in STOPWORDS)
        top = {word for word, _ in counts.most_common(len(keywords))}
        shares = (len(keywords & set(used)) / len(keywords) for used in (counts, top))
        expected.append(pytest.approx(tuple(shares)) if keywords else (None, None))
    assert measures(" ".join(motion), *map(" ".join, speeches)) == expected


def test_a_reused_speech_counts_once():
    speeches = pl.DataFrame(
        {"speech": [1, 2, 3, 4, 5], "model": list("abbbb"), "overlap": [0.8, 0.1, 0.3, 0.5, 0.9]}
    )
    turns = pl.DataFrame(
        {
            "debate": [1, 2, 3, 4] * 2,
            "side": ["pro"] * 4 + ["con"] * 4,
            "speech": [1, 1, 1, 1, 2, 3, 4, 5],
        }
    )
    outcomes = pl.DataFrame({"debate": [1, 2, 3], "points": [1.0, 1.0, 0.5]})
    results = speech_results(speeches, turns, outcomes)
    assert results["result"].to_list() == ["won", "lost", "lost", "even", None]
    assert distributions(results, "overlap").select("model", "result", "n", "median").rows() == [
        ("a", "won", 1, 0.8),
        ("b", "even", 1, 0.5),
        ("b", "lost", 2, pytest.approx(0.2)),
    ]


def test_reproduces_the_original_championship(shared_data):
    winners = pl.read_csv(shared_data / "votes" / "original-championship.csv").select(
        motion="topic", model="winner", words="winner_words", overlap="winner_overlap"
    )
    table = length_against_overlap(winners, "overlap")
    phi = table.filter(pl.col("model").str.contains("Phi")).row(0, named=True)
    assert (phi["n"], round(phi["pearson"], 3)) == (5, 0.349)
    assert phi["pearson_low"] < 0 < phi["pearson_high"]


def simulated(rng, motions, shared, own):
    """Two speeches a motion. Half the variance is the motion's, so r is (shared + own) / 2."""

    def draw(r, size):
        return rng.multivariate_normal([0, 0], [[1, r], [r, 1]], size)

    x, y = (draw(shared, motions).repeat(2, axis=0) + draw(own, 2 * motions)).T
    return pl.DataFrame({"motion": np.arange(motions).repeat(2), "x": x, "y": y, "all": ""})


def test_correlations_agree_with_scipy():
    table = simulated(np.random.default_rng(0), 20, 0.5, 0.2).with_columns(pl.col("y").round())
    found = correlations(table, "x", "y", by="all").row(0, named=True)
    assert found["pearson"] == pytest.approx(stats.pearsonr(table["x"], table["y"]).statistic)
    assert found["spearman"] == pytest.approx(stats.spearmanr(table["x"], table["y"]).statistic)


@pytest.mark.parametrize(("motions", "most"), [(5, 1.0), (30, 0.98)])
def test_intervals_cover_the_truth_when_speeches_share_motions(motions, most):
    rng = np.random.default_rng(1)
    runs = pl.concat(
        simulated(rng, motions, 0.6, 0.2).with_columns(all=pl.lit(str(run))) for run in range(400)
    )
    found = correlations(runs, "x", "y", by="all")
    assert 0.93 <= ((found["pearson_low"] < 0.4) & (found["pearson_high"] > 0.4)).mean() <= most


def test_too_little_evidence_gives_nulls():
    table = simulated(np.random.default_rng(2), 4, 0, 0)
    few = correlations(table, "x", "y", by="all").row(0, named=True)
    assert few["pearson"] is not None and few["pearson_low"] is None
    flat = correlations(table.with_columns(y=0.1), "x", "y", by="all").row(0, named=True)
    assert flat["pearson"] is None and flat["spearman"] is None


def test_easy_motions_do_not_hide_that_overlap_wins():
    rng = np.random.default_rng(3)
    share = np.tile([0.0, 1.0], 40)
    overlap = rng.uniform(0, 0.8, 40).repeat(2) + 0.05 * share + rng.normal(0, 0.02, 80)
    speeches = pl.DataFrame({"motion": np.arange(40).repeat(2), "share": share, "overlap": overlap})
    assert overlap_against_winning(speeches, "overlap")["pearson_low"].item() > 0.6
