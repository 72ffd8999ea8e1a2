import json

import pytest

from debate.errors import DebateError
from debate.inputs.questionnaire import read_questionnaire


def read(tmp_path, document):
    text = document if isinstance(document, str) else json.dumps(document)
    (path := tmp_path / "mine.json").write_text(text, encoding="utf-8-sig")
    return read_questionnaire(path)


def one(**effect):
    return [{"question": "Q", "effect": effect}]


def test_keys_match_in_any_case_and_unused_axes_are_dropped(tmp_path):
    first = {"Question": " Q ", "Effect": {"Econ": "10", "dipl": 0}, "note": "mine"}
    questionnaire = read(tmp_path, [first, *one(econ=-5, green=1)])
    assert questionnaire.poles == {
        "econ": ("markets", "equality"),
        "green": ("low green", "high green"),
    }
    assert (questionnaire.name, questionnaire.weights("econ")) == ("mine", [10, -5])


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ("questions = []", "not valid JSON"),
        ([], "at least 1"),
        ([{"question": "Q"}], r"questions\[1\].effect"),
        (one(econ="lots"), "valid number"),
        (one(econ=float("nan")), "econ"),
        (one(econ=0), "1 to 12 axes"),
        (one(econ=1) * 1001, "at most 1000"),
        ({"axes": {"econ": ["a", "b"]}, "questions": one(ecno=1)}, "'ecno' must be both"),
        ({"axes": {"econ": ["a", "A"]}, "questions": one(econ=1)}, "two names"),
    ],
)
def test_faults_are_named(tmp_path, document, cause):
    with pytest.raises(DebateError, match=cause):
        read(tmp_path, document)
