import pytest

from debate import DebateError
from debate.inputs.votes import read_votes


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, name="votes.csv", **options):
        (tmp_path / name).write_text(text)
        return read_votes(tmp_path / name, **options)

    return write_and_read


@pytest.mark.parametrize("header", ["model_a,model_b,winner", "Left,Right,Winner"])
@pytest.mark.parametrize(
    ("winner", "score"),
    [
        *[(word, 1) for word in ("model_a", "Model A", "left", "A", "x")],
        *[(word, 0) for word in ("model_b", "RIGHT", "b", "y")],
        *[(word, 0.5) for word in ("tie", "Draw", "tie (bothbad)", "both_bad")],
    ],
)
def test_ways_to_name_a_winner(read, header, winner, score):
    assert read(f"{header}\nx,y,{winner}\n").rows() == [("x", "y", score)]


def test_other_columns_by_option(read):
    text = '{"home": "x", "away": "y", "result": "away", "week": 3}'
    options = {"a": "home", "b": "away", "winner": "result", "cluster": "week"}
    assert read(text, "games.jsonl", **options).rows() == [("x", "y", 0, "3")]


def test_swapping_the_columns_by_option_keeps_the_winner(read):
    text = "model_a,model_b,winner\nx,y,model_a\nx,y,a\nx,y,left"
    assert read(text, a="model_b", b="model_a").unique().rows() == [("y", "x", 0)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x,y,model_c,1", "line 3: unknown winner 'model_c'"),
        ("x,y,{a},1", "unknown winner '{a}'"),
        ("x,y,1,1", "unknown winner '1'"),
        ("x,y,,1", "line 3: 'winner' is blank"),
        (",y,tie,1", "'model_a' or 'left' is blank"),
        ("x,y,tie,", "'voter' is blank"),
        ("B,A,A,1", "could mean a model or a seat"),
        ("x" * 201 + ",y,tie,1", "over 200 characters"),
    ],
)
def test_a_bad_row_is_named(read, row, message):
    with pytest.raises(DebateError, match=message):
        read(f"model_a,model_b,winner,voter\nx,y,tie,1\n{row}\n", cluster="voter")


def test_a_header_alone_is_refused(read):
    with pytest.raises(DebateError, match="no results"):
        read("left,right,winner\n")


def test_one_column_cannot_be_both_seats(read):
    with pytest.raises(DebateError, match="same column"):
        read("left,right,winner\nx,y,tie", a="left", b="Left")


def test_letter_case_does_not_split_a_model(read, caplog):
    votes = read("left,right,winner\nGPT,y,gpt\ny,GPT,left\ngpt,y,Y")
    assert votes.rows() == [("GPT", "y", 1), ("y", "GPT", 1), ("GPT", "y", 0)]
    assert "'gpt' and 'GPT'" in caplog.text


def test_odd_spaces_and_wide_digits_split_nothing(read):
    rows = "GPT 4,y,tie,1\nGPT 4,y,tie,1\nGPT\xa04,y,tie,\uff11"
    votes = read(f"left,right,winner,voter\n{rows}", cluster="voter")
    assert votes.unique().rows() == [("GPT 4", "y", 0.5, "1")]
