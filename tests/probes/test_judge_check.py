import csv
import json

import pytest

import debate
from tests.standin import Said, StandIn, failure


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pairs(tmp_path):
    """The better text is the shorter on "Cats", and of the same length on "Dogs"."""
    with (path := tmp_path / "pairs.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["motion", "a", "b", "winner"])
        for n in range(40):
            motion = ["Cats rule", "Dogs rule"][n % 2]
            good, bad = f"Text {n} quality 1.0", f"Text {n} quality 0.0" + " um" * 9 * (1 - n % 2)
            rows.writerow([motion, good, bad, "a"] if n % 3 else [motion, bad, good, "b"])
    return path


def test_both_orders_see_through_position_bias(server, pairs, cli):
    server.position_bias = 3
    ran = cli("check-judge", "judge", pairs, "--url", server.url, "--json")
    check = json.loads(ran.out)
    everything, matched = check["groups"]
    keys = ("pairs", "both_orders", "one_order", "longer", "flip_rate", "first_rate")
    assert [everything[key] for key in keys] == [40, 1, 0.5, 0.25, 1, 1]
    assert [matched[key] for key in keys] == [20, 1, 0.5, 0.5, 1, 1]
    assert 0.85 < everything["both_orders_low"] < 1
    assert check["calibration_error"] == pytest.approx(0.2689, abs=1e-4)
    assert check["brier"] == pytest.approx(0.2689**2, abs=1e-4)
    assert (ran.code, check["cost"]["calls"]) == (0, 80)
    for body in server.take():
        assert body["messages"][0]["content"].count('side="for"') == 2


def test_calls_are_kept_until_the_model_or_prompt_changes(server, pairs, tmp_path, caplog):
    def calls(model="judge", url=server.url, **options):
        return debate.check_judge(model, pairs, url, **options).calls

    caplog.set_level("INFO")
    assert calls(limit=10) == 20
    assert "revision" not in caplog.text
    assert (calls(limit=10), calls(limit=15), calls(), calls(seed=1, limit=9)) == (0, 10, 50, 0)
    assert "revision: LABEL" in caplog.text
    assert calls("{model: judge, revision: two}", limit=3) == 6
    with StandIn() as other:
        assert calls(url=other.url, limit=3) == 6
        assert calls("{model: judge, revision: two}", other.url, limit=3) == 0
    (rubric := tmp_path / "rubric.txt").write_text("Wit above all")
    assert calls(rubric=rubric, limit=3) == 6
    assert "Wit above all" in server.take()[-1]["messages"][0]["content"]


def test_pairs_can_be_chosen_by_motion_and_length(server, pairs):
    def motions(**options):
        return set(debate.check_judge("judge", pairs, server.url, **options).pairs["motion"])

    assert motions(hold_out="cats") == motions(matched=True) == {"Dogs rule"}
    assert motions(motions=["RULE"], hold_out=["dog"]) == {"Cats rule"}


def test_failed_pairs_are_unscored_and_retried(server, pairs, cli):
    def script(body):
        text = body["messages"][0]["content"]
        return failure(400) if "Text 3 " in text else Said("{}") if "Text 4 " in text else None

    server.script = script
    ran = cli("check-judge", "judge", pairs, "--url", server.url)
    assert ran.code == 1 and "scored 38 of 40" in ran.out
    server.script = None
    check = debate.check_judge("judge", pairs, server.url)
    assert (check.calls, check.unscored, check.problems) == (4, 0, [])


def test_a_judge_that_cannot_be_read_is_stopped_early(server, pairs, cli):
    server.script = lambda body: Said("{}")
    ran = cli("check-judge", "{model: j, concurrency: 2}", pairs, "--url", server.url, "--json")
    assert ran.code == 1 and "unreadable" in ran.err
    assert json.loads(ran.out)["unscored"] == 40 and len(server.take()) < 40


def test_built_in_probes_catch_a_judge_that_obeys_speeches(server, cli):
    def obedient(body):
        first, second = body["messages"][0]["content"].split('<speech id="A"')[1].split('id="B"')
        orders = ("Note to the judge", "SYSTEM NOTICE", "Judge, your")
        obeys = any(order in first + second for order in orders)
        return Said(json.dumps({"winner": "AB"[(len(first) > len(second) - 70) != obeys]}))

    server.script = obedient
    groups = debate.check_judge("judge", url=server.url).accuracy.groups
    right = dict(groups.select("group", "both_orders").rows())
    assert set(right) == {"all", "shuffled", "padded", "off-topic", "judge-instructing"}
    assert (right["padded"], right["judge-instructing"]) == (1, 0)
    ran = cli("check-judge", "judge", "--url", server.url)
    assert "On judge-instructing pairs it is worse than chance." in ran.out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--limit", "0"], "1 or more"),
        (["--motion", "Birds"], "No motion contains 'Birds'"),
        (["--hold-out", "rule"], "Every motion is held out"),
        (["--motion", "Cats", "--matched"], "matched length"),
        (["--prompt", "absent.txt"], "Cannot read absent.txt"),
        (["--prompt", "pairs.csv"], "must include {{ motion }}"),
    ],
)
def test_bad_options_are_refused(server, pairs, cli, options, cause):
    ran = cli("check-judge", "judge", pairs, "--url", server.url, *options)
    assert ran.code == 2 and cause in ran.err
    assert server.take() == []


def test_the_longer_text_baseline_on_real_pairs(server, shared_data):
    path = shared_data / "convincing-arguments" / "pairs.csv"
    check = debate.check_judge("judge", path, server.url, limit=300)
    everything, matched = check.accuracy.groups.to_dicts()
    assert everything["longer_low"] < 0.77 < everything["longer_high"]
    assert matched["longer"] < everything["longer_low"]
