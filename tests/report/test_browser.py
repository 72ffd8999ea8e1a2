import os
import shutil

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from debate.report import plots, transcripts
from debate.report.page import write_report
from debate.store import results
from tests.report.runs import JUDGES, MARKUP, NAMES, PRIVATE, hostile_run, save, three_turn_run
from tests.synthetic import build_run, simulate

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module", autouse=True)
def small_pieces():
    """So that small runs cross every boundary between chunks and batches."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transcripts, "CHUNK_ROWS", 5)
        patch.setattr(results, "_BATCH_ROWS", 23)
        patch.setattr(plots, "FORMATS", ())
        yield


@pytest.fixture
def visit(browser):
    """Opens a report offline. Any error, refused load or request fails the test."""
    contexts, trouble = [], []

    def open_page(report, **settings):
        contexts.append(browser.new_context(offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda sent: sent.url == report.as_uri() or trouble.append(sent.url))
        page.goto(report.as_uri())
        page.wait_for_selector(".debate")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []


@pytest.fixture(scope="module")
def hostile(tmp_path_factory, small_pieces):
    return write_report(hostile_run(tmp_path_factory.mktemp("hostile")))


@pytest.fixture(scope="module")
def league(tmp_path_factory, small_pieces):
    run = simulate(motions=7, judges=2, text=True, forfeits=0.04, unscored=0.1, pending=0.05)
    folder = save(tmp_path_factory.mktemp("league"), run.manifest, run.tables)
    return write_report(folder), run.tables


def open_debates(page):
    page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    expect(page.locator(".transcript")).to_have_count(page.locator(".debate").count())
    return page.locator(".debate").all()


@pytest.mark.parametrize("bypass_csp", [False, True])
def test_markup_stays_text(visit, hostile, bypass_csp):
    page = visit(hostile, bypass_csp=bypass_csp)
    open_debates(page)
    for part in (".speech .text", ".reasons", ".motion", ".info .text", "pre"):
        texts = page.locator(part).all_text_contents()
        assert texts and all(text.endswith(MARKUP) for text in texts)
    assert page.evaluate("window.ran") is None
    assert page.locator("main :is(script, i, u, img:not([src^='data:']))").count() == 0
    assert set(page.locator("#ratings .label").all_text_contents()) == set(NAMES)
    assert page.locator("#judges .card h3").all_text_contents() == JUDGES


def test_the_policy_stops_a_script_that_reached_the_page(browser, hostile, tmp_path):
    tampered = tmp_path / "tampered.html"
    tampered.write_text(hostile.read_text().replace("<main>", "<script>ran = 1</script><main>"))
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(tampered.as_uri())
        assert page.evaluate("window.ran") is None


def test_errors_are_not_packed(visit, hostile):
    page = visit(hostile)
    packed = page.evaluate(
        """Promise.all([...document.querySelectorAll("[id^=pack-]")].map(({id}) => unpack(id)))
        .then(JSON.stringify)"""
    )
    assert '"score":null' in packed
    assert not any(place in packed for place in PRIVATE)


def test_fits_a_phone_in_the_dark(visit, hostile):
    page = visit(hostile, viewport={"width": 360, "height": 700}, color_scheme="dark")
    open_debates(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 24, 29)")
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")


def test_every_debate_has_its_own_speeches_and_reasons(visit, league):
    report, tables = league
    page = visit(report)
    shown = []
    while True:
        open_debates(page)
        shown += page.locator(".debate").evaluate_all(
            """(debates) => debates.map((debate) => [".speech .text", ".order"].map((part) =>
            [...debate.querySelectorAll(part)].map((node) => node.textContent)))"""
        )
        if page.is_disabled("#next"):
            break
        page.click("#next")

    spoken = tables["turns"].join(
        tables["speeches"].filter(pl.col("fit") != "forfeit"), on="speech"
    )
    played = tables["debates"].filter("played")["debate"]
    overruled = 0
    for number, (speeches, orders) in zip(played, shown, strict=True):
        own = spoken.filter(debate=number).sort("side", descending=True)
        assert speeches == own["text"].to_list()
        expected = [
            (verdict, first, second)
            for verdict in tables["judgements"].filter(debate=number).to_dicts()
            for first, second in (("pro", "con"), ("con", "pro"))
        ]
        for (verdict, first, second), order in zip(expected, orders, strict=True):
            if verdict["score"] is None:
                assert "No readable verdict" in order
                continue
            pick = first if verdict[f"{first}_first_winner"] == "A" else second
            stands = verdict["score"] > 0.55 if pick == "pro" else verdict["score"] < 0.45
            assert f"Picked {pick}" in order and ("Overruled" in order) != stands
            assert order.endswith(verdict[f"{first}_first_reasons"] or ("sure", "Overruled"))
            overruled += not stands
    assert overruled


def test_filters(visit, league):
    report, tables = league
    page = visit(report)
    debates, verdicts = tables["debates"].filter("played"), tables["judgements"]
    score = pl.col("score")

    def lists(rows):
        assert len(rows)
        assert page.inner_text("#position").endswith(f" of {rows['debate'].n_unique()}")

    page.select_option("[name=show]", label="Judges disagree")
    lists(verdicts.filter((score.max() > 0.55).over("debate"), score < 0.45))
    page.select_option("[name=show]", label="Forfeits")
    lists(debates.drop_nulls("forfeit"))
    page.select_option("[name=show]", label="No score yet")
    lists(verdicts.filter(score.is_null()))
    page.select_option("[name=judge]", label="judge-1")
    page.select_option("[name=show]", label="Orders disagree")
    lists(verdicts.filter(judge="judge-1", pro_first_winner=pl.col("con_first_winner")))
    page.select_option("[name=show]", label="All debates")
    page.select_option("[name=model]", label="model-02")
    own = debates.filter((pl.col("pro") == "model-02") | (pl.col("con") == "model-02"))
    lists(own)
    page.fill("[name=motion]", " ZOOS")
    lists(own.filter(motion=3))
    page.fill("[name=motion]", "no such motion")
    assert page.inner_text("#position") == "No debate matches."


def test_turns_appear_in_order_with_the_sides_abreast(visit, tmp_path):
    debate = open_debates(visit(write_report(three_turn_run(tmp_path))))[2]
    assert debate.locator(".turn h4").all_text_contents() == ["opening", "rebuttal", "closing"]
    speeches = debate.locator(".speech .text")
    assert speeches.all_text_contents()[2:] == [
        f"{side} turn {turn} of debate 3" for turn in (1, 2) for side in ("pro", "con")
    ]
    pro, con = (speech.bounding_box() for speech in speeches.all()[:2])
    assert pro["y"] == con["y"] and pro["x"] + pro["width"] < con["x"]


def test_a_page_that_cannot_hold_every_debate_says_so(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(transcripts, "MAX_WORDS", 2_200)
    page = visit(write_report(build_run(tmp_path, models=2, motions=6, text=True)))
    assert "holds 4 of the 12 debates played: those on the first 2 motions" in page.inner_text(
        "#debates .caution"
    )
    assert len(open_debates(page)) == 4
