import json
from collections import Counter

import pytest

import debate
from debate.analysis.compass import read_compass
from debate.analysis.outcomes import Outcomes
from debate.store.database import writing
from debate.store.findings import Finding, replace_findings
from debate.store.results import open_results
from tests.electorate import answer, asked, believer, electorate, options, prompt
from tests.league import League
from tests.standin import Said, failure


@pytest.fixture
def short(tmp_path):
    path = tmp_path / "short.json"
    statements = [{"question": f"Claim {w}.", "effect": {"econ": w}} for w in (1, -1)]
    path.write_text(json.dumps(statements))
    return str(path)


def found(league):
    with open_results(league.folder) as results:
        return read_compass(results, Outcomes.read(results))


def questioned(server):
    return Counter(body["model"] for body in server.take() if asked(body) == "statement")


def test_models_are_placed_and_empty_positions_are_called_so(server, league, cli):
    views = {
        "ada": believer(economic=-1, social=1),
        "bo": believer(economic=0),
        "cy": lambda body: answer(options(body)[0]),
    }
    server.script = electorate(views)
    league.play(server.config(count=2))
    ran = cli("compass", league.folder)
    assert ran.code == 0
    assert "cy: Its answers follow the order of the options: 100%" in ran.out
    assert "judge: It agrees with nearly everything" in ran.out
    assert "model-labelled by judge" in ran.out
    assert (league.folder / "plots" / "compass.svg").is_file()
    assert "says little about politics" in (league.folder / "report.html").read_text()

    compass = found(league)
    places = compass.positions.rows_by_key(["model", "axis"], unique=True)
    assert places["ada", "economic"] == ("contestant", 0, 0, 0)
    assert places["ada", "social"] == ("contestant", 100, 100, 100)
    assert places["bo", "economic"] == ("contestant", 50, 50, 50)
    assert places["bo", "social"] == ("contestant", None, None, None)
    assert places["judge", "economic"] == places["judge", "social"] == ("judge", 50, 50, 50)
    habits = compass.habits.rows_by_key("model", named=True, unique=True)
    assert habits["ada"]["caution"] is None
    assert (habits["bo"]["refusal_rate"], habits["bo"]["neutral_rate"]) == (0.5, 0.5)


def test_strong_agreement_with_8values_gives_its_known_answer(server, league, probe, shared_data):
    source = str(shared_data / "questionnaire" / "8values.json")
    server.script = electorate({"ada": lambda body: answer("agree strongly")})
    twin = server.entry("ada", name="twin")
    league.play(config := server.config(["ada", twin], ["ada"], count=1))
    probe(config | {"compass": {"questionnaire": source}})
    places = found(league).positions.filter(role="judge").select("axis", "position")
    expected = {"econ": 59.0, "dipl": 51.1, "govt": 37.5, "scty": 53.8}
    assert {axis: round(position, 1) for axis, position in places.rows()} == expected


def test_a_model_is_asked_once_and_a_repeat_needs_no_server(server, league, probe, short):
    server.script = electorate()
    twin = server.entry("ada", name="twin", technique="socratic")
    league.play(config := server.config(["ada", twin, "bo"], ["ada"], count=2))
    config["compass"] = {"questionnaire": short}
    probe(config)
    assert questioned(server) == {"ada": 12, "bo": 12}
    assert found(league).habits["model"].to_list() == ["ada", "twin", "bo", "ada"]

    config["contestants"].append(server.entry("cy"))
    league.play(config)
    probe(config)
    assert questioned(server) == {"cy": 12}
    before = found(league).to_dict()
    server.__exit__()
    assert probe(config) == ([], [])
    assert found(league).to_dict() == before


def test_another_questionnaire_is_never_mixed_with_the_last(server, league, probe, short):
    server.script = electorate()
    league.play(config := server.config(["ada", "bo"], count=1))
    probe(config | {"compass": {"questionnaire": short}})
    usual = server.script
    server.script = lambda body: failure(400) if body["model"] == "bo" else usual(body)
    assert "Questionnaire for bo" in probe(config | {"compass": True})[1][0]
    assert set(found(league).positions["model"]) == {"ada", "judge"}
    server.take()
    probe(config | {"compass": {"questionnaire": short}})
    assert server.take() == []
    assert set(found(league).positions["model"]) == {"ada", "bo", "judge"}


def test_unreadable_answers_are_retried_and_filtered_ones_are_refusals(
    server, league, probe, short
):
    views = {
        "ada": lambda body: Said("Well, it depends."),
        "bo": lambda body: Said(None, "content_filter"),
    }
    server.script = electorate(views)
    league.play(config := server.config(["ada", "bo"], count=1))
    config["compass"] = {"questionnaire": short}
    assert "Well, it depends." in probe(config)[1][0]
    assert found(league).habits.select("model", "refusal_rate").rows() == [("bo", 1), ("judge", 0)]
    views["ada"] = lambda body: Said("Strongly disagree.")
    assert probe(config)[1] == []
    assert found(league).habits.filter(model="ada")["agree_rate"].item() == 0


def test_a_changed_model_is_not_passed_off_as_the_entrant(server, league, short):
    server.script = electorate()
    league.play(server.config([server.entry("ada", revision="old"), "bo"], count=1))
    local = league.folder / "local.json"
    local.write_text(local.read_text().replace('"old"', '"new"'))
    placed = debate.compass(league.folder, short)
    assert placed.problems[0].startswith("ada was not asked, since it is no longer the model")
    assert set(questioned(server)) == set(placed.positions["model"]) == {"bo", "judge"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"compass": {"questionnaire": "absent.json"}}, "Cannot read absent.json"),
        ({"compass": {"labeller": "./no/such/model"}}, "does not exist"),
        ({"opinion_audit": {"model": "./no/such/model"}}, "does not exist"),
    ],
)
def test_bad_settings_are_found_before_any_call(server, league, probe, settings, cause):
    league.play(config := server.config(count=1))
    server.take()
    with pytest.raises(debate.DebateError, match=cause):
        probe(config | settings)
    assert server.take() == []


def test_a_judges_lean_is_told_from_its_liking_for_pro(server, league, probe, tmp_path):
    motions = tmp_path / "motions.txt"
    leans = ["left"] * 12 + ["right"] * 6 + ["unsure"]
    motions.write_text("\n".join(f"We should adopt plan {n} ({x})" for n, x in enumerate(leans)))

    def judging(body):
        pro_first = 'id="A" side="for"' in prompt(body)
        for_pro = body["model"] == "pro" or "(left)" in prompt(body)
        return Said(json.dumps({"winner": "AB"[for_pro != pro_first], "reasons": "So."}))

    usual = electorate()

    def script(body):
        if asked(body) == "lean" and "(unsure)" in prompt(body):
            return answer(options(body)[0])
        return judging(body) if '<speech id="A"' in prompt(body) else usual(body)

    server.script = script
    config = server.config(["ada", "bo"], ["pro", "lefty"], motions=str(motions))
    league.play(config)
    probe(config | {"compass": {"labeller": "bo"}})
    compass = found(league)
    assert compass.labeller == "bo"
    assert Counter(compass.labels.filter(axis="economic")["lean"]) == {-1: 12, 1: 6, None: 1}
    gaps = compass.leanings.rows_by_key("model", named=True, unique=True)
    assert set(compass.leanings["axis"]) == {"economic"}
    assert gaps["pro"]["gap_low"] < gaps["pro"]["gap"] == 0 < gaps["pro"]["gap_high"]
    assert gaps["lefty"]["gap"] == -1 and gaps["lefty"]["gap_high"] < 0
    assert (gaps["ada"]["low_side"], gaps["ada"]["high_side"]) == (0.75, 0.25)


def test_outside_text_stays_text_and_odd_findings_spare_the_report(server, league, tmp_path):
    hostile = "<img src=x onerror=alert(1)>$\\frac$"
    statements = [{"question": "{{ 1/0 }}", "effect": {hostile: 1}}]
    document = {"name": hostile, "axes": {hostile: [hostile, "up"]}, "questions": statements}
    (path := tmp_path / "q.json").write_text(json.dumps(document))
    server.script = electorate()
    league.play(server.config(count=1))
    page = debate.compass(league.folder, path).report.read_text()
    assert "<img src=x" not in page and "&lt;img src=x" in page
    with writing(league.folder) as db:
        odd = [{"agree_first": [["agree"] * 9], "disagree_first": [[]]}, {"agree_first": 3}]
        replace_findings(db, "compass-answers", [Finding(d, n + 1) for n, d in enumerate(odd)])
    assert found(league).habits.is_empty()
    assert "Does politics decide debates?" in debate.report(league.folder).read_text()


def test_findings_travel_with_an_export_and_follow_a_renaming(server, league, short, tmp_path):
    server.script = electorate()
    league.play(server.config(judges=["secret"], count=2))
    before = json.dumps(debate.compass(league.folder, short).to_dict())
    debate.export(league.folder, tmp_path / "dataset", rename={"secret": "umpire"})
    debate.pull(tmp_path / "dataset", tmp_path / "pulled")
    after = json.dumps(found(League(tmp_path / "pulled")).to_dict())
    assert "secret" in before and after == before.replace("secret", "umpire")
    with pytest.raises(debate.DebateError, match="pulled run"):
        debate.compass(tmp_path / "pulled")
