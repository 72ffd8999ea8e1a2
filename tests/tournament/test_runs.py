import json
import random
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

import debate
from debate import DebateError
from debate.store.database import writing
from debate.tournament.runs import remove_judge
from tests.league import League
from tests.standin import Said, StandIn, failure, is_speech

FIVE = ["ada", "bo", "cy", "di", "ed"]


def models_of(requests):
    return {body["model"] for body in requests}


def test_a_finished_run_needs_no_server(server, league):
    config = server.config()
    league.play(config)
    before = league.standings()
    server.__exit__()
    assert league.play(config).calls == 0
    assert league.standings() == before


def test_a_new_judge_makes_no_speech_and_the_old_one_returns_for_free(server, league):
    league.play(server.config())
    before = league.standings()
    server.take()
    league.play(server.config(judges=["other"]))
    assert models_of(server.take()) == {"other"}
    assert [judge["judge"] for judge in league.standings()["judges"]] == ["other"]
    assert league.play(server.config()).calls == 0
    assert league.standings() == before


def test_a_judge_added_by_command_survives_until_removed(server, league):
    league.play(server.config(count=2))
    server.take()
    league.add_judge(server.entry("extra"))
    assert models_of(server.take()) == {"extra"}
    league.play(server.config(count=3))
    assert {j["judge"]: j["debates"] for j in league.standings()["judges"]} == {
        "judge": 18,
        "extra": 18,
    }
    remove_judge(league.folder, "extra")
    assert league.play(server.config(count=3)).calls == 0
    assert len(league.standings()["judges"]) == 1
    assert league.add_judge(server.entry("extra")).calls == 0


def test_a_command_cannot_displace_a_judge_of_the_config(server, league):
    league.play(server.config(count=1))
    with pytest.raises(DebateError, match="another judge called 'judge'"):
        league.add_judge(server.entry("different", name="judge"))


def test_a_sixth_contestant_costs_only_its_own_debates(server, league):
    league.play(server.config(FIVE, count=6))
    before = league.standings()
    old = {json.dumps(body["messages"]) for body in server.take() if not is_speech(body)}
    league.play(server.config([*FIVE, "flo"], count=6))
    new = server.take()
    assert models_of(filter(is_speech, new)) == {"flo"}
    assert sum(not is_speech(body) for body in new) == 6 * 2 * 2 * 2
    assert not old & {json.dumps(body["messages"]) for body in new}
    assert league.play(server.config(FIVE[::-1], count=6)).calls == 0
    assert league.standings() == before


def test_renaming_keeps_the_results(server, league):
    league.play(server.config())
    renamed = server.config(
        [server.entry("ada", name="Ada 2"), "bo", "cy"], [server.entry("judge", name="J")]
    )
    assert league.play(renamed).calls == 0
    assert {row["model"] for row in league.standings()["standings"]} == {"Ada 2", "bo", "cy"}


def test_raising_the_count_keeps_the_motions_drawn(server, league):
    league.play(server.config(count=3))
    drawn = set(league.table("motions")["text"])
    assert league.play(server.config(count=5)).calls == 2 * (6 + 12)
    assert drawn < set(league.table("motions")["text"])


def test_a_motions_file_can_be_edited_or_lost(server, league, tmp_path):
    path = tmp_path / "motions.txt"
    config = server.config(["ada", "bo"], motions=str(path))
    path.write_text("This House would ban cars\nThis House would tax robots\n")
    league.play(config)
    path.write_text("This House would tax robots\nThis House would close zoos\n")
    assert league.play(config).calls == 8
    path.unlink()
    assert league.play(config).calls == 0
    assert [text.split()[-1] for text in sorted(league.table("motions")["text"])] == [
        "zoos",
        "robots",
    ]


@pytest.mark.parametrize(
    ("change", "redone", "why"),
    [
        ({"sampling": {"temperature": 0.9}}, {"ada", "bo", "judge"}, "sampling changed"),
        ({"language": "French"}, {"ada", "bo", "judge"}, "language changed"),
        ({"judging": {"rubric": "Wit"}}, {"judge"}, "judging changed"),
        ({"judging": {"reasons": "both"}}, {"judge"}, "reasons changed"),
    ],
)
def test_changed_settings_never_mix_with_old_results(server, league, change, redone, why):
    league.play(server.config(["ada", "bo"]))
    server.take()
    changed = server.config(["ada", "bo"], **change)
    forecast = league.forecast(changed)
    assert why in {work.why for work in forecast.values()}
    assert league.play(changed).calls == sum(work.new for work in forecast.values())
    assert models_of(server.requests) == redone
    fresh = League(league.folder.with_name("fresh"))
    fresh.play(changed)
    assert league.standings() == fresh.standings()


def test_a_deeper_format_reuses_the_openings(server, league):
    league.play(server.config(count=1))
    server.take()
    league.play(server.config(count=1, format="opening-rebuttal-closing"))
    assert "your opening speech" not in str(server.requests)
    assert league.standings()["contests"] == 6


def test_an_upgrade_to_the_default_prompts_changes_no_run(server, league, monkeypatch):
    league.play(server.config())
    monkeypatch.setattr("debate.tournament.pinning.packaged", lambda *_: "{{ motion }} {{ side }}")
    monkeypatch.setattr("debate.tournament.pinning.DEFAULT_RUBRIC", "Volume")
    assert league.play(server.config()).calls == 0


def test_a_dry_run_stores_nothing(server, league):
    forecast = league.forecast(server.config(count=4))
    assert {name: work.new for name, work in forecast.items()} == {
        "ada": 8,
        "bo": 8,
        "cy": 8,
        "judge": 48,
    }
    assert not league.folder.exists()
    assert server.requests == []


def test_smoke_calls_are_kept(server, league):
    config = server.config(FIVE, count=10)
    assert league.play(config, smoke=True).calls == 2 * (10 + 20)
    assert models_of(server.requests) == {*FIVE, "judge"}
    assert league.play(config).calls == 8 * (10 + 20)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prompts": {"judge": "{{ motion }} {{ a.text }}"}}, "must include {{ b.text }}"),
        ({"prompts": {"speech": "{{ motion }}"}}, "must include {{ side }}"),
        ({"prompts": {"speech": "{{ topic }}"}}, "'topic' is undefined"),
        ({"prompts": {"speech": "{{ motion ~ side ~ history[0].text }}"}}, "cannot be rendered"),
        ({"prompts": {"judge": "{{ a.text }}"}, "judging": {"rubric": "Wit"}}, "{{ rubric }}"),
        ({"judges": ["absent"]}, "has no model 'absent'"),
        ({"judges": ["tiny"]}, "context of 512 tokens is too short"),
    ],
)
def test_mistakes_are_found_before_any_call_and_leave_the_run_alone(
    server, league, change, message
):
    server.models = ["ada", "bo", "cy", "judge", {"id": "tiny", "max_model_len": 512}]
    league.play(server.config(count=1))
    before = league.standings()
    server.take()
    with pytest.raises(DebateError, match=message):
        league.play(server.config(count=2, **change))
    assert server.requests == []
    assert league.standings() == before


def test_a_dead_url_is_found_first(server, league):
    server.__exit__()
    with pytest.raises(DebateError, match="ada: cannot use http"):
        league.play(server.config())


def test_a_second_writer_is_refused_but_a_reader_is_not(server, league):
    league.play(server.config(count=1))
    with writing(league.folder):
        with pytest.raises(DebateError, match="Another process is writing"):
            league.play(server.config(count=1))
        assert league.standings()["contests"] == 6


def test_a_newer_format_is_refused(server, league):
    league.play(server.config(count=1))
    with closing(sqlite3.connect(league.folder / "run.sqlite")) as db:
        db.execute("PRAGMA user_version = 999")
    for act in (league.standings, lambda: league.play(server.config())):
        with pytest.raises(DebateError, match="newer Debate League"):
            act()


def stored_calls(folder):
    with closing(sqlite3.connect(folder / "run.sqlite")) as db:
        return db.execute("SELECT count(*) FROM calls").fetchone()[0]


def test_killed_at_any_moment_it_repeats_no_stored_call(server, league, tmp_path):
    config = server.config(count=12, serving={"concurrency": 2})
    clean = League(tmp_path / "clean")
    total = clean.play(config).calls
    path = tmp_path / "league.yaml"
    path.write_text(json.dumps(config))
    server.delay, rng = 0.005, random.Random(0)
    command = [sys.executable, "-m", "debate", "run", path, "--out", league.folder]
    for _ in range(4):
        server.take()
        calls = rng.randrange(5, 40)
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while len(server.requests) < calls and process.poll() is None:
                time.sleep(0.001)
            process.kill()
    time.sleep(0.2)
    server.take()
    stored = stored_calls(league.folder)
    assert 0 < stored < total
    league.play(config)
    assert len(server.requests) == total - stored
    assert league.standings() == clean.standings()


def test_the_command_line_from_config_to_standings(server, cli, tmp_path):
    path, out = tmp_path / "league.yaml", tmp_path / "out"
    path.write_text(json.dumps(server.config(count=2)))
    assert "12 debates on 2 motions" in cli("run", path, "--out", out, "--dry-run").out
    ran = cli("run", path, "--out", out)
    assert ran.code == 0
    assert "demonstration" in ran.out and "Judging by judge: 12/12" in ran.err
    assert (out / "report.html").is_file()
    server.script = lambda _: failure(400, "\x1b[2Jtoo long")
    ran = cli("judge", out, "second", "--url", server.url)
    assert ran.code == 1
    assert "too long" in ran.err and "\x1b" not in ran.err


async def test_the_python_api_works_inside_a_running_loop(server, tmp_path):
    assert debate.run(server.config(count=1), tmp_path).standings.contests == 6


def test_a_lost_file_named_by_a_relative_path_is_not_needed(server, league, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.txt").write_text("This House would ban cars\n")
    league.play(server.config(motions="m.txt"))
    (tmp_path / "m.txt").unlink()
    assert [league.play(server.config(motions="m.txt")).calls for _ in range(2)] == [0, 0]


def test_a_judge_of_the_same_name_at_another_address_is_refused(server, league):
    league.play(server.config(count=1))
    with StandIn() as other, pytest.raises(DebateError, match="its own name"):
        league.add_judge(other.entry("judge"))


def test_probes_are_checked_first_and_run_last(server, league):
    config = server.config(["ada", "bo"], count=1, compass={"questionnaire": "absent.json"})
    with pytest.raises(DebateError, match=r"absent\.json"):
        debate.run(config, league.folder)
    assert server.requests == []

    def first_choice(body):
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema", {})
        if schema and "winner" not in schema["properties"]:
            fields = schema["properties"].items()
            return Said(json.dumps({key: field.get("enum", [""])[0] for key, field in fields}))
        return None

    server.script = first_choice
    config |= {"compass": True, "opinion_audit": True}
    outcome = debate.run(config, league.folder)
    assert outcome.problems == []
    assert {'id="compass"', 'id="opinions"'} <= set(
        re.findall(r'id="\w+"', outcome.report.read_text())
    )
    assert debate.run(config, league.folder).calls == 0
