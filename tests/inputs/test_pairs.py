import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from debate.errors import DebateError
from debate.inputs.pairs import draw_pairs, read_pairs


def read(tmp_path, text):
    (path := tmp_path / "pairs.csv").write_text(text)
    return read_pairs(path)


def test_a_spreadsheets_file_is_read_and_ties_are_left_out(tmp_path):
    text = "My pairs\n\nWinner;Motion;A;B\n B ;m;x;y\n;;;\nTie;m;x;z\na;m;x;x\n"
    assert read(tmp_path, text).rows() == [("m", "x", "y", "b")]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("m,x,y,a\nm,x,y,first", "line 3: unknown winner 'first'"),
        ("m,x,,a", "line 2: 'b' is blank"),
        ("m,x,y,tie", "no pair"),
        ("", "no pair"),
    ],
)
def test_faults_are_named(tmp_path, rows, cause):
    with pytest.raises(DebateError, match=cause):
        read(tmp_path, f"motion,a,b,winner\n{rows}\n")


@given(st.permutations(range(12)), st.integers(1, 14), st.integers())
def test_a_draw_grows_with_its_limit_whatever_the_order(order, limit, seed):
    pairs = pl.DataFrame({"motion": "m", "a": list("abcdefghijkl"), "b": "z", "winner": "a"})
    assert draw_pairs(pairs[order], limit, seed).equals(draw_pairs(pairs, None, seed)[:limit])
