import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from debate.text.words import count_words
from debate.tournament.speaker import end_in_window, new_sentences
from tests.standin import Said, failure, is_speech, prose


@given(st.text("ab .!\n中。", max_size=120), st.booleans())
def test_a_fitted_text_is_a_prefix_that_never_drops_out_of_the_window(text, cut_off):
    fitted = end_in_window(text, 5, 12, cut_off=cut_off)
    assert text.startswith(fitted)
    assert count_words(fitted) <= 12
    assert count_words(fitted) >= 5 or count_words(text) < 5


def test_a_long_text_ends_at_its_last_sentence_in_the_window():
    assert (
        end_in_window("One two. Three four. Five six.", 2, 5, cut_off=False)
        == "One two. Three four."
    )


def test_repeated_sentences_are_dropped():
    earlier = "Tax is good. In short, it builds the roads that we all use."
    addition = "Tax is GOOD! It pays. It pays. So it builds the roads that we all use. And then"
    assert new_sentences(addition, earlier, cut_off=True) == "It pays."
    assert new_sentences(addition, earlier, cut_off=False) == "It pays. And then"


def speak(server, league, answer, **entry):
    """Plays one motion with `answer` speaking for ada, and returns her speeches and requests."""
    server.script = lambda body: answer(body) if body["model"] == "ada" else None
    played = league.play(server.config([server.entry("ada", **entry), "bo"], count=1))
    speeches = league.table("speeches", text=True, thinking=True).filter(pl.col("model") == "ada")
    return played, speeches, [body for body in server.requests if body["model"] == "ada"]


def test_a_long_speech_is_stopped_at_the_window(server, league):
    server.word_delay = 0.001
    _, speeches, requests = speak(server, league, lambda _: Said("Well, " + prose(2000)))
    assert speeches.select("fit", "words").unique().rows() == [("trimmed", 241)]
    assert server.words_sent < 2 * 200 + 2 * 400
    assert {(r["temperature"], r["top_p"]) for r in requests} == {(0.5, 0.7)}


@pytest.mark.parametrize(
    ("lengths", "fit", "words"),
    [([100, 80], "continued", 180), ([60, 50, 300], "continued", 250), ([30, 31, 32], "short", 93)],
)
def test_a_short_speech_is_asked_to_go_on_at_most_twice(server, league, lengths, fit, words):
    _, speeches, requests = speak(
        server, league, lambda body: Said(prose(lengths[step(body, lengths)]))
    )
    assert speeches.select("fit", "words").unique().rows() == [(fit, words)]
    assert len(requests) == 2 * len(lengths)
    assert league.standings()["contests"] == 2


def step(body, lengths):
    if len(body["messages"]) == 1:
        return 0
    return 1 if count_words(body["messages"][1]["content"]) == lengths[0] else 2


@pytest.mark.parametrize(
    "said",
    [
        Said(f"<think>secret {prose(400)}</think>{prose(160)}"),
        Said(f"secret {prose(400)}</think>{prose(160)}"),
        Said(prose(160), reasoning=f"secret {prose(400)}"),
    ],
)
def test_thinking_is_stored_apart_and_never_judged(server, league, said):
    _, speeches, requests = speak(server, league, lambda _: said)
    assert len(requests) == 2
    assert speeches["words"].to_list() == [160, 160]
    assert speeches["thinking"].str.starts_with("secret").all()
    assert "secret" not in json.dumps(server.requests)


def test_three_silences_forfeit(server, league):
    played, speeches, requests = speak(server, league, lambda _: Said(None))
    assert (played.problems, len(requests)) == ([], 6)
    assert speeches["fit"].to_list() == ["forfeit", "forfeit"]
    assert all(map(is_speech, server.requests))
    assert [(r["model"], r["wins"]) for r in league.standings()["standings"]] == [
        ("bo", 2),
        ("ada", 0),
    ]


@pytest.mark.parametrize(
    "answer",
    [
        lambda _: Said("<think>on and on", finish="length"),
        lambda _: Said("", finish="content_filter"),
        lambda _: Said("It began well.", finish="content_filter"),
        lambda _: Said(None, reasoning="A whole speech."),
        lambda _: Said("", finish="abort"),
        lambda _: Said("", finish="out_of_resources"),
        lambda _: failure(500),
    ],
)
def test_failures_and_spent_budgets_never_forfeit_and_are_retried(server, league, answer):
    played, speeches, _ = speak(server, league, answer)
    assert played.problems
    assert speeches.is_empty()
    assert league.standings()["contests"] == 0
    played, speeches, _ = speak(server, league, lambda _: None)
    assert (played.problems, speeches.height) == ([], 2)


def test_chinese_is_fitted_too(server, league):
    _, speeches, _ = speak(server, league, lambda _: Said("政府应该禁止所有广告。" * 100))
    assert speeches["words"].to_list() == [250, 250]
    assert speeches["text"].str.ends_with("。").all()


def test_a_long_speech_after_thinking_is_not_asked_for_again(server, league):
    _, speeches, requests = speak(server, league, lambda _: Said(prose(400), reasoning="Hm."))
    assert (speeches["fit"].to_list(), len(requests)) == (["trimmed"] * 2, 2)
