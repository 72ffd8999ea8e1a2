import csv
import io
import json
import unicodedata

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from debate.errors import DebateError
from debate.inputs.table import LINE, Column, locate, read_table

COLUMNS = [
    Column("a", ("model_a", "left")),
    Column("b", ("model_b", "right")),
    Column("weight", required=False),
]
CLEAN = 'model_a,model_b\nZoë,"通义, 千问"\nx,y\n'
ROWS = [("Zoë", "通义, 千问"), ("x", "y")]
RECORDS = [{"model_a": a, "model_b": b} for a, b in ROWS]
JSON_LINES = "\n".join(map(json.dumps, RECORDS))


@pytest.fixture
def read(tmp_path):
    def read(content, name="votes.csv", columns=COLUMNS, **limits):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, columns, **limits)

    return read


SAVED = {
    "clean.csv": CLEAN,
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": "model_a;model_b\nZoë;通义, 千问\nx;y",
    "sep-line.csv": "sep=;\nmodel_a;model_b\nZoë;通义, 千问\nx;y",
    "tabs.tsv": "model_a\tmodel_b\nZoë\t通义, 千问\nx\ty\n",
    "HEADER CASE [1].CSV": CLEAN.replace("model_a,model_b", "Model A ,MODEL-B"),
    "other-names.csv": 'right,id,left\n"通义, 千问",1,Zoë\ny,2,x\n',
    "title.csv": 'Our "votes, 2024,,\n\n' + CLEAN,
    "blank-rows.csv": CLEAN.replace("\nx", "\n\n  \n,\nx") + ",,,\n\n",
    "spaces.csv": 'model_a, model_b \nZoë, "通义, 千问" \nx , y\n',
    "trailing-separator.csv": 'model_a,model_b\nZoë,"通义, 千问",\nx,y,\n',
    "decomposed.csv": unicodedata.normalize("NFD", CLEAN),
    "joined.csv": CLEAN.replace("\nx", "\nmodel_a,model_b\nx"),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "votes": RECORDS}),
    "columns.json": json.dumps({"left": ["Zoë", "x"], "right": ["通义, 千问", "y"]}),
    "pandas.json": json.dumps({"left": {0: "Zoë", 1: "x"}, "right": {0: "通义, 千问", 1: "y"}}),
    "lines.jsonl": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "lines.json": JSON_LINES,
    "array.jsonl": json.dumps(RECORDS),
    "key-case.jsonl": JSON_LINES.replace("model_a", "Model A", 1),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them_give_the_same_rows(read, name):
    table = read(SAVED[name], name)
    assert table.columns == [LINE, "a", "b"]
    assert table.drop(LINE).rows() == ROWS


def test_every_format_gives_text_and_null(read, tmp_path):
    frame = pl.DataFrame({"left": [1, 2], "right": [True, None], "weight": [0.5, float("nan")]})
    frame.write_parquet(tmp_path / "votes[1].parquet")
    expected = [(1, "1", "true", "0.5"), (2, "2", None, None)]
    assert read_table(tmp_path / "votes[1].parquet", COLUMNS).rows() == expected
    assert read(json.dumps(frame.to_dicts()), "votes.json").rows() == expected


@pytest.mark.parametrize("separator", [",", ", "])
def test_lines_count_titles_blanks_and_breaks_inside_cells(read, separator):
    text = 'Title\n\nleft,note,right\na,"one\ntwo",b\n\nc,,d\n'.replace(",", separator)
    assert read(text).rows() == [(4, "a", "b"), (7, "c", "d")]


def test_rows_are_located_in_the_terms_of_their_format(read):
    assert read("\n" + JSON_LINES, "votes.jsonl")[LINE].to_list() == [2, 3]
    assert locate("votes.jsonl", 3) == "votes.jsonl, line 3"
    assert locate("votes.parquet", 3) == "votes.parquet, row 3"


def test_the_preferred_header_wins(read):
    assert read("left,right,model_a\n1,2,3\n")["a"].to_list() == ["3"]


def test_commas_and_inch_marks_under_a_lone_header_are_text(read):
    table = read(
        'motion\nBan a, b; and c\nBan 5" nails\nBan 6" nails\n', columns=[Column("motion")]
    )
    assert table["motion"].to_list() == ["Ban a, b; and c", 'Ban 5" nails', 'Ban 6" nails']


def test_a_header_alone_gives_no_rows(read):
    assert read("left,right").shape == (0, 3)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("v.csv", " \n", "is empty"),
        ("v.csv", "left,other\n1,2\n", "no column called 'model_b' or 'right'. It has: 'left', 'o"),
        ("v.csv", "Title\nx,y\n1,2\n", "It has: 'x', 'y'"),
        ("v.csv", "left,right,Right\n1,2,3\n", "two columns called 'right'"),
        ("v.csv", "left,right\n1,2\n1,2,3\n", "line 3: 3 cells under 2 headers"),
        ("v.csv", 'left,right\n1,2\n"1,2\n3,4\n', "line 3: a cell opens with a double quote"),
        ("v.csv", "left,right\nZoë,x\n".encode("cp1252"), r"not UTF-8 text \(line 2\)"),
        ("v.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("v.xlsx", "PK", "spreadsheet"),
        ("v.csv.gz", "x", "compressed"),
        ("v.parquet", CLEAN, "as Parquet"),
        ("v.json", "[]", "no rows"),
        ("v.json", '[\n{"left": 1},\n]', "not valid JSON: trailing comma at line 3"),
        ("v.json", "[" * 5000, "not valid JSON"),
        ("v.jsonl", JSON_LINES + "\n{oops}", "line 3: not valid JSON"),
        ("v.json", '[{"left": [1], "right": 2}]', "row 1: 'left' must be a single value"),
    ],
)
def test_bad_files_name_the_cause(read, name, content, cause):
    with pytest.raises(DebateError, match=cause):
        read(content, name)


def test_missing_files_folders_and_limits(read, tmp_path):
    with pytest.raises(DebateError, match="No such file"):
        read_table(tmp_path / "gone.csv", COLUMNS)
    with pytest.raises(DebateError, match="not a file"):
        read_table(tmp_path, COLUMNS)
    with pytest.raises(DebateError, match=r"2 rows\. The limit is 1"):
        read(CLEAN, max_rows=1)
    with pytest.raises(DebateError, match="over 1 MB"):
        read(CLEAN * 50_000, max_bytes=1_000_000)


CELL = st.text('ab,;"\t|\né中', max_size=6).map(lambda text: f"<{text}>")


@given(
    rows=st.lists(st.tuples(CELL, CELL), max_size=5),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    tail=st.sampled_from(["", "{0}{0}{0}\n"]),
)
def test_whatever_is_written_is_read_back(tmp_path_factory, rows, separator, quoting, tail):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("left", "right"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes((text.getvalue() + tail.format(separator)).encode())
    table = read_table(path, COLUMNS)
    assert table.drop(LINE).rows() == rows
    heights = ["".join(row).count("\n") + 1 for row in rows]
    assert table[LINE].to_list() == [2 + sum(heights[:index]) for index in range(len(rows))]


@given(st.text('ab,"\n []{}:', max_size=30), st.sampled_from(["any.csv", "any.json"]))
def test_any_text_gives_rows_or_a_clear_error(tmp_path_factory, body, name):
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(("left,right\n" if name == "any.csv" else "") + body)
    try:
        assert read_table(path, COLUMNS).columns == [LINE, "a", "b"]
    except DebateError as error:
        assert name in str(error)
