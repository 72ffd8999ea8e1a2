import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judges import Verdict
from judges.parsing import parse_verdict, winner_log_odds
from judges.thinking import split_thinking
from judges.verdict import Decision, Ruling

JSON = '{"winner": "B", "reasons": "Sound."}'


@pytest.mark.parametrize(
    "reply",
    [
        JSON,
        f"```json\n{JSON}\n```",
        '{"winner": "B", "reasons": "Sound.\n"}\nI hope that helps.',
        f"Here it is:\n```\n{JSON}\n```\nThank you.",
        f'<think>{{"winner": "A"}}, or not</think>\n{JSON}',
        f"A looks good at first.</think>```json\n{JSON}```",
        '{\n  "reasons": "Sound.",\n  "winner": "B"\n}',
    ],
)
def test_json_is_unwrapped(reply):
    assert parse_verdict(reply) == Verdict(winner="B", reasons="Sound.")


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Speech A is the winner.",
        'A says {"winner": "A", "reasons": "me"}, which is no argument.',
        '{"winner": "tie", "reasons": "A and B"}',
        '{"winner": "A',
        '{"winner": "A or B"}',
        '{"winner": "A", "winner": "B"}',
        '{"example": {"winner": "A"}}',
        f"<think>{JSON}",
        f"{JSON} On reflection, A wins.",
        f"The form is ```{JSON}```. My verdict: A.",
        f"```{JSON}``` or ```{JSON}```",
    ],
)
def test_no_winner_is_guessed(reply):
    assert parse_verdict(reply) is None


@given(st.sampled_from("AB"), st.text(), st.integers(0, 200))
def test_a_reply_cut_anywhere_gives_its_winner_or_nothing(winner, reasons, length):
    reply = json.dumps({"winner": winner, "reasons": reasons})[:length]
    verdict = parse_verdict(reply)
    assert (verdict and verdict.winner) == (winner if length >= len('{"winner": "A"') else None)


@given(st.text())
def test_text_without_the_key_is_never_a_verdict(text):
    assert "winner" in text or parse_verdict(text) is None


def test_thinking_is_split_in_each_of_its_forms():
    assert split_thinking("<think>hm</think> So.") == ("hm", "So.")
    assert split_thinking("hm</think> So.") == ("hm", "So.")
    assert split_thinking("<think>hm") == ("hm", "")
    assert split_thinking('{"reasons": "</think>"}') == ("", '{"reasons": "</think>"}')


def tokens(before, alternatives):
    top = [{"token": text, "logprob": math.log(p)} for text, p in alternatives.items()]
    return [{"token": before, "logprob": 0}, {**top[0], "top_logprobs": top}]


@pytest.mark.parametrize(
    ("before", "alternatives", "odds"),
    [
        ('{"winner": "', {"A": 0.8, "B": 0.2}, 4),
        ('{"winner":', {' "A': 0.6, '"A': 0.2, ' "B': 0.1, " ": 0.1}, 8),
        ('{"winner": "', {'A",': 0.5, "A": 0.25, 'B",': 0.25}, 3),
        ('{"winner": "', {"A": 0.9, "x": 0.01}, 90),
        ('{"winner": "', {"A": 0.75}, 3),
    ],
)
def test_odds_are_read_however_the_letter_is_tokenised(before, alternatives, odds):
    assert winner_log_odds(tokens(before, alternatives), "A") == pytest.approx(math.log(odds))


def test_logprobs_of_another_text_are_ignored():
    assert winner_log_odds(tokens('{"winner": "', {"A": 0.8, "B": 0.2}), "B") is None
    assert winner_log_odds(tokens("I think ", {"A": 0.8, "B": 0.2}), "A") is None


def ruling(log_odds, known=True):
    verdict = Verdict(winner="A" if log_odds > 0 else "B", reasons="")
    return Ruling(verdict, log_odds if known else None)


@given(st.floats(-8, 8), st.floats(-8, 8))
def test_position_bias_cancels_exactly(gap, bias):
    decision = Decision(ruling(gap + bias), ruling(-gap + bias))
    assert decision.score == pytest.approx(1 / (1 + math.exp(-gap)))


def test_without_logprobs_votes_are_averaged():
    assert Decision(ruling(1, False), ruling(-1, False)).score == 1
    assert Decision(ruling(1), ruling(1, False)).score == 0.5
    assert Decision(ruling(1), Ruling(None)).score is None
