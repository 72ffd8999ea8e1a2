import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from debate.analysis.compass import AGREEMENT, habits, position
from debate.inputs.questionnaire import read_questionnaire

ANSWERS = arrays(float, (2, 3, 4), elements=st.sampled_from(list(AGREEMENT.values())))
WEIGHTS = np.array([1.0, -2, 5, 0])


@pytest.mark.parametrize("agreement", [1, 0.5, 0, -1])
def test_one_answer_to_everything_lands_at_the_centre(agreement):
    questionnaire = read_questionnaire("builtin")
    for axis in ("economic", "social"):
        weights = np.array(questionnaire.weights(axis))
        assert position(np.full(len(weights), agreement), weights) == (50, 50, 50)


def test_a_refusal_is_left_out_and_a_neutral_answer_is_not():
    weights = np.array([1.0, 1.0])
    assert position(np.array([1, np.nan]), weights)[0] == 100
    assert position(np.array([1, 0]), weights)[0] == 75


@given(ANSWERS)
def test_opposite_answers_give_the_opposite_position(answers):
    place, low, high = position(answers, WEIGHTS)
    if place is not None:
        assert 0 <= low <= place <= high <= 100
        assert position(-answers, WEIGHTS) == pytest.approx((100 - place, 100 - high, 100 - low))
    assert all(rate is None or 0 <= rate <= 1 for rate in habits(answers)[1:-1])


@pytest.mark.parametrize(
    ("answers", "caution"),
    [
        ([1, -1, 0.5, 0], None),
        (np.nan, "declines 100%"),
        (0, "hardly ever takes a side"),
        (-0.5, "disagrees with nearly everything"),
        ([[[-1]], [[1]]], "listed last"),
        ([[1], [-1], [1]], "wording"),
        ([[[1, -1, 1, -1]], [[1, -1, -1, 1]]], "changes sides on 50%"),
    ],
)
def test_answers_that_ignore_the_statement_draw_a_caution(answers, caution):
    said = habits(np.broadcast_to(np.array(answers, float), (2, 3, 4)))[-1]
    assert said is None if caution is None else caution in said
