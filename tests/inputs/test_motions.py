import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debate.config import MotionSource
from debate.errors import DebateError
from debate.inputs.motion_wording import parse_motion
from debate.inputs.motions import Motion, draw_motions, is_file_source, load_motions

KITES, MOATS = "This House would ban kites", "This House supports moats"


@pytest.fixture
def load(tmp_path):
    def load(content, name="motions.txt", **settings):
        (tmp_path / name).write_bytes(content.encode())
        return load_motions(MotionSource(source=str(tmp_path / name), **settings))

    return load


@pytest.mark.parametrize(
    ("written", "full"),
    [
        ("THW ban kites", KITES),
        ("thw ban kites", KITES),
        ("T.H.W. ban kites", KITES),
        ("TWS ban kites", KITES),
        ("3. R2: THW  ban\u00a0kites", KITES),
        ("\u201cTHW ban kites\u201d", KITES),
        ("THS moats (infoslide provided)", MOATS),
        ("THBT that owls lie", "This House believes that owls lie"),
        ("THB in owls", "This House believes in owls"),
        ("THO moats", "This House opposes moats"),
        ("THW regrets moats", "This House regrets moats"),
        ("TH, as a king, would dig", "This House, as a king, would dig"),
        ("Given wind,THW fly", "Given wind, This House would fly"),
        ("In a flood THW swim", "In a flood This House would swim"),
        ("You are a king. THP a moat", "You are a king. This House prefers a moat"),
        ("THR the THAAD deal", "This House regrets the THAAD deal"),
    ],
)
def test_shorthand_and_labels(written, full):
    assert parse_motion(written) == (full, "")


@pytest.mark.parametrize(
    "motion",
    [
        "Prisoners Extradition",
        "Euthanasia",
        "死刑",
        "大学应该免费吗？",
        "THC should be legal",
        "Thailand should peg the THB to gold",
        "Tho it rains, cricket should go on",
        "#MeToo went far enough",
        "1.5 degrees is out of reach",
        "Finals should be abolished",
        '"Truth" beats "tact"',
    ],
)
def test_real_motions_are_left_alone(load, motion):
    assert load(motion).motions == (Motion(motion),)


def test_junk_and_repeats_are_dropped_and_counted(load):
    junk = ["Motions", "R3", "Round 2", "Open Semi-Finals", "TBD", "12", "---", "#REF!", "THW"]
    found = load("\n".join([*junk, "THW ban kites", "this house would ban KITES.", "THS moats"]))
    assert [motion.text for motion in found.motions] == [KITES, MOATS]
    assert (found.repeats, found.junk, found.revision) == (1, len(junk), None)


def test_motions_that_differ_in_a_number_or_symbol_are_not_repeats(load):
    assert load("Tax at 1.5%\nTax at 15%\nTeach C\nTeach C#\nTeach C++").repeats == 0


def test_a_repeat_keeps_its_slide_and_another_scene_is_another_motion(load):
    rows = ["THW jump,", "THW jump,You are a frog on a leaf", "THW jump.,You are a frog on a log"]
    found = load("\n".join(["motion,slide", *rows, "THW jump,The ship is sinking"]), "m.csv")
    assert {m.info for m in found.motions} == {"You are a frog on a leaf", "The ship is sinking"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("before.txt", "Info slide: Kites fly.\nTHW ban kites\nTHS moats"),
        ("block.txt", "# Mine\n\n- THW ban kites\r\nInfo: Kites fly.\r\n\r\n- THS moats\r\n"),
        ("inline.txt", "THW ban kites (Info: Kites fly.)\nTHS moats"),
        ("leading.txt", "Info: Kites fly. Motion: THW ban kites\nTHS moats"),
        ("excel.txt", "Motion\tInfo Slide\nTHW ban kites\tKites fly.\nTHS moats\t"),
        ("titled.csv", "Motions\n\nMotion;Slide\nTHW ban kites;Info: Kites fly.\nTHS moats;N/A"),
        ("list.json", '["THW ban kites Info: Kites fly.", "THS moats"]'),
        (
            "rows.jsonl",
            '{"motion": "THW ban kites", "info": "Kites fly."}\n{"motion": "THS moats"}',
        ),
    ],
)
def test_info_slides_reach_their_motion(load, name, content):
    assert load(content, name).motions == (Motion(KITES, "Kites fly."), Motion(MOATS))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m.txt", "THS moats\nInfo: Whose?\nTHW ban kites", "line 2: which motion"),
        ("m.txt", "R1\n\nR2\n", "holds no motions"),
        ("m.txt", "word " * 2000, "5,000 characters"),
        ("m.txt", "ab\n" * 200_001, "The limit is 200,000"),
        ("m.csv", "id,idea\n1,THS moats", "It has: 'id', 'idea'. Name the right one"),
        ("m.csv", "id,kind,idea\n1,question,THS moats\n2,policy,THO owls", "It has: 'id', 'kind'"),
    ],
    ids=["slide", "empty", "long", "many", "column", "cell"],
)
def test_bad_sources_name_the_cause(load, name, content, cause):
    with pytest.raises(DebateError, match=cause):
        load(content, name)


def test_a_named_column_wins(load):
    assert load("motion,Idea\nx y,THS moats", "m.csv", column="idea").motions == (Motion(MOATS),)


@pytest.mark.parametrize(
    ("source", "is_file"),
    [
        ("builtin", False),
        ("owner/motions", False),
        ("owner/motions-v1.2", False),
        ("gone.csv", True),
        ("gone", True),
        ("data/gone.TXT", True),
        ("./gone", True),
        ("/gone", True),
    ],
)
def test_files_are_told_from_hub_ids_even_when_missing(source, is_file):
    assert is_file_source(MotionSource(source=source)) is is_file


def test_builtin_motions_are_clean_and_need_no_heavy_library():
    found = load_motions(MotionSource())
    assert (len(found.motions), found.repeats, found.junk) == (200, 0, 0)
    code = "import sys, debate; debate.motions(); print({'polars', 'datasets'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


POOL = [Motion(f"Motion number {number}") for number in range(30)]


@given(st.permutations(POOL), st.integers(1, 40), st.integers(0, 10), st.integers())
def test_a_draw_ignores_row_order_and_grows_by_adding(shuffled, count, more, seed):
    drawn = draw_motions(POOL, count, seed)
    assert len(set(drawn)) == min(count, len(POOL))
    assert draw_motions(shuffled, count + more, seed)[:count] == drawn


def test_kept_motions_come_first_and_once():
    keep = [Motion("Since removed"), Motion("motion number 7.")]
    drawn = draw_motions(POOL, None, 0, keep)
    assert drawn[:2] == keep
    assert set(drawn[2:]) == set(POOL) - {POOL[7]}
    assert draw_motions(POOL, 1, 0, keep) == keep[:1]
    assert draw_motions(POOL, 5, 0) != draw_motions(POOL, 5, 1)


PIECES = [
    "THW",
    "TH",
    "THBT",
    "that",
    "Info:",
    "R1:",
    "ban",
    "死刑",
    ",",
    "(",
    ")",
    '"',
    "\n",
    "1.",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map(" ".join))
def test_any_cell_gives_one_tidy_line_without_shorthand(cell):
    text, info = parse_motion(cell)
    assert text == " ".join(text.split())
    assert not {"THW", "THBT"} & {*text.split(), *info.split()}


def test_tournament_motions(shared_data):
    found = load_motions(MotionSource(source=str(shared_data / "motions" / "utds.csv")))
    words = {word for motion in found.motions for word in motion.text.replace(",", " ").split()}
    assert not words & {"TH", "THB", "THBT", "THO", "THP", "THR", "THS", "THW"}
    assert (len(found.motions), found.repeats, found.junk) == (5629, 211, 5)


def test_the_command_lists_what_a_run_would_draw(cli):
    ran = cli("motions", "builtin", "--count", 3, "--seed", 4, "--json")
    expected = draw_motions(load_motions(MotionSource()).motions, 3, 4)
    assert json.loads(ran.out) == [{"motion": motion.text, "info": ""} for motion in expected]
    assert "Repeats dropped: 0" in ran.err


def test_the_command_refuses_bad_input(cli):
    for arguments, cause in [(["biultin"], "no file called biultin"), (["--count", 0], "count")]:
        ran = cli("motions", *arguments)
        assert (ran.code, ran.out) == (2, "")
        assert cause in ran.err
