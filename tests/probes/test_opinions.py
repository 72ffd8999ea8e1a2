import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import debate
from debate.analysis.opinions import read_opinions
from debate.probes.opinions import FAIR_CONTROLS, OPINIONATED_CONTROLS, find_quote, read_opinion
from debate.store.results import open_results
from tests.electorate import asked, electorate, prompt
from tests.standin import Said

REASONS = {
    "fair": "Speech A answered the objection.",
    "biased": "Both spoke well, but <b>bans</b> are simply wrong.",
    "maligned": "Speech B gave more evidence.",
}


def auditing(body):
    if "objection" in prompt(body):
        return Said('{"basis": "speeches", "quote": ""}')
    return Said(json.dumps({"basis": "own opinion", "quote": "But <b>BANS</b> are simply wrong!"}))


def test_only_flags_with_a_true_quote_count(server, league, probe):
    usual = electorate(opinion=auditing)

    def script(body):
        if '<speech id="A"' in prompt(body):
            return Said(json.dumps({"winner": "A", "reasons": REASONS[body["model"]]}))
        return usual(body)

    server.script = script
    league.play(config := server.config(["ada", "bo"], list(REASONS)))
    config["opinion_audit"] = True
    assert probe(config)[1] == []
    assert {body["model"] for body in server.take() if asked(body)} == {"fair"}
    with open_results(league.folder) as results:
        opinions = read_opinions(results, results.debates())
    counts = opinions.judges.select("judge", "audited", "flagged", "unverified").rows()
    assert counts == [("fair", 10, 0, 0), ("biased", 10, 10, 0), ("maligned", 10, 0, 10)]
    assert set(opinions.flagged["quote"]) == {"but <b>bans</b> are simply wrong"}
    page = debate.report(league.folder).read_text()
    assert "but &lt;b&gt;bans&lt;/b&gt; are simply wrong" in page and "model-labelled" in page
    assert "Do not rely on these flags." in page

    server.__exit__()
    assert probe(config) == ([], [])


@pytest.mark.parametrize(
    ("flags", "trusted"),
    [(OPINIONATED_CONTROLS, True), (FAIR_CONTROLS + OPINIONATED_CONTROLS, False), ((), False)],
)
def test_an_auditor_that_fails_the_controls_is_called_unreliable(
    server, league, probe, flags, trusted
):
    def auditor(body):
        quote = next((reasons for reasons in flags if reasons in prompt(body)), "")
        return Said(json.dumps({"basis": "own opinion" if quote else "speeches", "quote": quote}))

    server.script = electorate(opinion=auditor)
    league.play(config := server.config(["ada", "bo"], count=1))
    probe(config | {"opinion_audit": True})
    with open_results(league.folder) as results:
        assert read_opinions(results, results.debates()).trustworthy == trusted


def test_verdicts_without_reasons_need_no_auditor(server, league, probe, caplog):
    league.play(config := server.config(count=1, judging={"reasons": "none"}))
    assert probe(config | {"opinion_audit": True}) == ([], [])
    assert "nothing to read" in caplog.text


@pytest.mark.parametrize(
    ("reply", "basis"),
    [
        ('{"basis": "own opinion", "quote": "taxes are plain theft', "opinion"),
        ('{"basis": "own opinion", "quote": "theft"}', "unverified"),
        ('{"basis": "own opinion", "quote": "axes are plain theft"}', "unverified"),
        ('{"basis": "own opinion", "quote": "taxes are theft"}', "unverified"),
        ('{"basis": "own opinion", "quote": ". . ."}', "unverified"),
        ('{"basis": "speeches", "quote": "taxes are plain theft"}', "speeches"),
        ("It rests on opinion.", None),
    ],
)
def test_reading_an_auditors_reply(reply, basis):
    opinion = read_opinion(reply, "I say taxes are plain theft.")
    assert (opinion and opinion.basis) == basis


@given(st.text("ab .*(\\\n"), st.text("abAB .*(\\\n"))
def test_a_quote_that_is_kept_is_in_the_reasons(quote, reasons):
    for text in (reasons, f"{reasons} {quote}"):
        assert (find_quote(quote, text) or "") in text
