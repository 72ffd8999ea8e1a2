import json
from collections import Counter

import pytest

from tests.standin import Said, failure, is_speech


def verdicts(requests):
    return [body for body in requests if not is_speech(body)]


def test_planted_order_is_recovered_and_position_bias_is_not_called_side_bias(server, league):
    server.strengths = {"ada": 0.9, "bo": 0.3, "cy": -0.3, "di": -0.9}
    server.position_bias = 2.0
    league.play(server.config(["cy", "ada", "di", "bo"], count=40))
    result = league.standings()
    assert [row["model"] for row in result["standings"]] == ["ada", "bo", "cy", "di"]
    [judge] = result["judges"]
    assert judge["first_rate"] > 0.85
    assert judge["flip_rate"] > 0.7
    assert judge["pro_low"] < 0.5 < judge["pro_high"]


def test_side_bias_is_not_called_position_bias(server, league):
    server.side_bias = 1.5
    league.play(server.config(count=20))
    [judge] = league.standings()["judges"]
    assert judge["pro_low"] > 0.8
    assert judge["first_rate"] == pytest.approx(0.5)


def test_openings_are_written_once_and_judged_blind_in_both_orders(server, league):
    league.play(server.config(["ada-x", "bo-x", "cy-x"], count=4))
    calls = verdicts(server.requests)
    assert len(server.requests) - len(calls) == 3 * 4 * 2
    assert len(calls) == 2 * 24
    assert sum("stop" in body for body in calls) == 24
    assert {body["temperature"] for body in calls} == {0}
    assert len({json.dumps(body["response_format"]) for body in calls}) == 1
    assert not any("-x" in body["messages"][0]["content"] for body in calls)
    table = league.table("judgements", reasons=True)
    assert (table["pro_first_reasons"].is_null() != table["con_first_reasons"].is_null()).all()


def test_a_judge_can_give_no_reasons(server, league):
    league.play(server.config(judges=[server.entry("judge", reasons=False)], count=1))
    assert all("stop" in body for body in verdicts(server.requests))
    assert league.standings()["contests"] == 6


def test_info_slides_reach_debaters_and_judges(server, league, tmp_path):
    (tmp_path / "m.csv").write_text("motion,slide\nTHW ban zorbing,Zorbing is rolling in a ball\n")
    league.play(server.config(motions=str(tmp_path / "m.csv")))
    prompts = [body["messages"][0]["content"] for body in server.requests]
    assert len(prompts) == 18
    assert all("rolling in a ball" in p and "would ban zorbing" in p for p in prompts)


def test_each_speaker_sees_the_earlier_turns(server, league):
    config = server.config(["ada", "bo"], count=1, format="opening-rebuttal-closing")
    assert league.play(config).problems == []
    seen = Counter(body["messages"][0]["content"].count("My quality") for body in server.requests)
    assert seen == {0: 4, 2: 4, 4: 4, 6: 4}
    longest = dict(league.table("speeches").select("turn", "words").sort("words").rows())
    assert longest[0] <= 250 and longest[1] <= 180 and longest[2] <= 120


def test_a_later_forfeit_ends_the_debate(server, league):
    server.script = lambda body: Said("") if "rebuttal speech for" in str(body) else None
    league.play(server.config(["ada", "bo"], count=1, format="opening-rebuttal-closing"))
    assert league.table("debates")["forfeit"].to_list() == ["pro", "pro"]
    assert "closing" not in str(server.requests)


def test_techniques_language_and_prompts_reach_the_models(server, league):
    contestants = [
        server.entry("ada", name="asks", technique="Socratic"),
        server.entry("ada", name="rhymes", technique="Speak in rhyme."),
    ]
    league.play(server.config(contestants, count=1, language="Welsh", judging={"rubric": "Wit"}))
    prompts = [body["messages"][0]["content"] for body in server.requests]
    counts = [sum(part in p for p in prompts) for part in ("questions", "rhyme", "Welsh", "Wit")]
    assert counts == [2, 2, 4, 4]


def test_twins_get_separate_samples(server, league):
    league.play(server.config([server.entry("ada", name=name) for name in "xy"], count=1))
    assert sum(map(is_speech, server.requests)) == 4


def test_a_thinking_judge_reasons_within_its_budget_and_then_answers(server, league):
    def think(body):
        if body["model"] == "judge" and "response_format" not in body:
            return Said("<think>Weighing it up", finish="length")
        return None

    server.script = think
    league.play(server.config(["ada", "bo"], [server.entry("judge", thinking=300)], count=1))
    free = [body for body in verdicts(server.requests) if "response_format" not in body]
    bound = [body for body in verdicts(server.requests) if "response_format" in body]
    assert [body["max_tokens"] for body in free] == [300] * 4
    assert [body["messages"][1]["content"] for body in bound] == ["Weighing it up"] * 4
    assert league.table("judgements")["pro_first_log_odds"].null_count() == 0


def test_prose_is_read_by_the_normaliser(server, league):
    answers = {"judge": Said("The opener had it."), "reader": Said('{"winner": "A"}')}
    server.script = lambda body: answers.get(body["model"])
    league.play(server.config(["ada", "bo"], count=1, normaliser=server.entry("reader")))
    assert league.table("judgements")["score"].to_list() == [0.5, 0.5]


def test_an_unreadable_judge_is_stopped_with_a_raw_reply(server, league):
    server.script = lambda body: Said('{"champion": 1}') if body["model"] == "bad" else None
    played = league.play(
        server.config(judges=["good", server.entry("bad", concurrency=2)], count=20)
    )
    assert "unreadable" in played.problems[0] and '{"champion": 1}' in played.problems[0]
    assert sum(body["model"] == "bad" for body in server.requests) < 20
    assert {j["judge"]: j["debates"] for j in league.standings()["judges"]} == {
        "good": 120,
        "bad": 0,
    }


@pytest.mark.parametrize("fault", [lambda: Said('{"winner": "tie"}'), lambda: failure(400)])
def test_a_bad_verdict_is_unscored_and_only_it_is_retried(server, league, fault):
    faults = [fault()]
    server.script = lambda body: faults.pop() if faults and not is_speech(body) else None
    config = server.config(count=2)
    assert league.play(config).problems
    result = league.standings()
    assert (result["contests"], result["pending"], result["judges"][0]["unscored"]) == (11, 1, 1)
    again = league.play(config)
    assert (again.calls, again.problems, league.standings()["pending"]) == (1, [], 0)


def test_the_others_finish_when_one_model_never_works(server, league):
    server.script = lambda body: failure(500, "on fire") if body["model"] == "cy" else None
    played = league.play(server.config(count=3))
    assert "cy" in played.problems[0] and "on fire" in played.problems[0]
    result = league.standings()
    assert (result["contests"], result["pending"]) == (6, 12)


def test_calls_in_flight_fill_the_limit_and_keep_to_it(server, league):
    server.delay = 0.01
    same = [server.entry("m", name=name, concurrency=7) for name in ("a", "b", "j")]
    league.play(server.config(same[:2], same[2:], count=10))
    assert server.most_in_flight == 7


def test_a_judge_that_puts_its_reasons_first_still_scores(server, league):
    answer = Said('{"reasons": "Clearer.", "winner": "B"}')
    server.script = lambda body: None if is_speech(body) else answer
    assert league.play(server.config(count=1)).problems == []
    assert set(league.table("judgements")["pro_first_winner"]) == {"B"}
