import json

import pytest

import debate


@pytest.fixture
def votes(tmp_path):
    path = tmp_path / "votes.csv"
    rows = [f"x,y,{'model_a' if n % 4 else 'model_b'},{n % 10}" for n in range(40)]
    path.write_text("\n".join(["model_a,model_b,winner,prompt", *rows]))
    return path


def test_three_wins_to_one_is_191_points(cli, votes):
    top, bottom = json.loads(cli("rate", votes, "--json").out)["standings"]
    assert (top["model"], top["wins"], top["losses"]) == ("x", 30, 10)
    assert top["rating"] - bottom["rating"] == pytest.approx(191, abs=1)


def test_options_reach_the_ratings(cli, votes):
    options = ["--cluster", "prompt", "--anchor", "y", "--against", "y", "--json"]
    document = json.loads(cli("rate", votes, *options).out)
    assert (document["contests"], document["clusters"]) == (40, 10)
    assert document["standings"][1]["rating"] == 1000
    assert document["against"][0]["difference"] == pytest.approx(191, abs=1)


def test_a_model_against_itself_is_left_out_aloud(cli, votes):
    votes.write_text(votes.read_text() + "\nx,x,tie,1")
    ran = cli("rate", votes)
    assert "30-0-10" in ran.out
    assert "Left out 1 row" in ran.err


def test_only_mirror_matches_are_refused(votes):
    votes.write_text("left,right,winner\nx,x,left")
    with pytest.raises(debate.DebateError, match="against itself"):
        debate.rate(votes)


def test_names_stay_text_in_the_terminal(cli, votes):
    votes.write_text("left,right,winner\n[red]x,\x1b[2Jy,left")
    out = cli("rate", votes).out
    assert "[red]x" in out
    assert "\x1b" not in out
