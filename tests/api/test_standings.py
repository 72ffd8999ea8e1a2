import json

import pytest

import debate
from tests.synthetic import build_run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return build_run(folder, motions=60, judges=2, strengths=[1.5, 0.5, -0.5, -1.5])


def test_json_has_the_promised_keys(cli, run):
    ran = cli("standings", run, "--json")
    document = json.loads(ran.out)
    assert (ran.code, ran.err) == (0, "")
    assert (document["kind"], document["contests"], document["pending"]) == ("debates", 480, 0)
    assert [row["model"] for row in document["standings"]] == [f"model-0{n}" for n in range(4)]
    assert sum(row["rating"] for row in document["standings"]) == pytest.approx(4000)
    promised = {
        "standings": "model wins draws losses points rating low high",
        "judges": "judge debates unscored pro_rate pro_low pro_high first_rate flip_rate",
    }
    for table, keys in promised.items():
        assert all(document[table][0][key] is not None for key in keys.split())
    assert document == debate.standings(str(run)).to_dict()


def test_the_table_fits_a_terminal_and_states_the_finding(cli, run):
    out = cli("standings", run, "--against", "model-01").out
    assert "model-00 is clearly first. Separated: 6 of 6 pairs." in out
    assert "Difference" in out
    assert "demonstration" not in out
    assert max(map(len, out.splitlines())) <= 80


def test_each_judge_has_standings_of_its_own(run):
    first, panel, second = (debate.standings(run, j) for j in ("judge-0", None, "judge-1"))
    low, high = sorted(found.standings["rating"][0] for found in (first, second))
    assert low < panel.standings["rating"][0] < high
    assert first.judge == "judge-0"


@pytest.mark.parametrize(("option", "hint"), [("--judge", "judge-1"), ("--against", "model-01")])
def test_a_misspelt_name_is_refused(cli, run, option, hint):
    ran = cli("standings", run, option, hint + "x")
    assert ran.code == 2
    assert f"Did you mean {hint!r}?" in ran.err


def test_a_folder_that_is_no_run_is_refused(cli, tmp_path):
    ran = cli("standings", tmp_path)
    assert ran.code == 2
    assert "not a run folder" in ran.err


@pytest.mark.parametrize(
    ("state", "contests", "pending", "words"),
    [
        ({"pending": 1}, 0, 80, "no results yet"),
        ({"unscored": 1}, 0, 80, "no results yet"),
        ({"models": 1}, 0, 0, "no results yet"),
        ({"forfeits": 1}, 80, 0, "share the highest rating"),
        ({"motions": 2}, 16, 0, "a demonstration, not a ranking"),
        ({"motions": 1, "opponents": 1}, 4, 0, "never met"),
        ({"models": 3, "motions": 1, "opponents": 1}, 2, 0, "No result yet for model-00"),
    ],
)
def test_runs_with_little_to_show(cli, tmp_path, state, contests, pending, words):
    run = build_run(tmp_path, **state)
    document = json.loads(cli("standings", run, "--json").out)
    assert (document["contests"], document["pending"]) == (contests, pending)
    assert words in cli("standings", run).out
