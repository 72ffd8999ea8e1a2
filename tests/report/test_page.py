import html
import re
from xml.etree import ElementTree

import polars as pl
import pytest

import debate
from debate.report import page, plots
from debate.report.page import write_report
from debate.report.section import Section
from tests.report.runs import NAMES, PRIVATE, hostile_run, save, split_run
from tests.synthetic import Judge, build_run, simulate


def words(report):
    """What a reader sees, roughly."""
    visible = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", report.read_text(), flags=re.S)
    return " ".join(html.unescape(visible).split())


def sections(report):
    return re.findall(r'<section id="(.*?)"', report.read_text())


@pytest.fixture
def no_plot_files(monkeypatch):
    """Saving them takes most of a small report's time."""
    monkeypatch.setattr(plots, "FORMATS", ())


def test_a_full_report_shows_the_standings_and_the_audit(tmp_path, cli):
    judges = [Judge(), Judge(length=6)]
    folder = build_run(
        tmp_path, motions=40, judges=judges, strengths=[2, 0, -0.1, -1], text=True, forfeits=0.02
    )
    assert cli("report", folder) == (0, f"{folder / 'report.html'}\n", "")
    report, text = folder / "report.html", words(folder / "report.html")
    assert "<h1>model-00 is clearly first.</h1>" in report.read_text()
    assert "Verdicts from judge-1 depend on length" in text
    assert (
        " ".join(sections(report)) == "ratings head-to-head judges overlap speeches setup debates"
    )
    for judge in (None, "judge-0", "judge-1"):
        for row in debate.standings(folder, judge).standings.to_dicts():
            assert "{rating:.0f} ({low:.0f} to {high:.0f})".format(**row) in text
    saved = {plot.name: plot.read_bytes() for plot in (folder / "plots").iterdir()}
    assert len(saved) == 14
    assert saved["ratings.pdf"].startswith(b"%PDF") and b"/Type3" not in saved["ratings.pdf"]


def test_hostile_names_stay_text_in_plots_and_nothing_private_gets_out(tmp_path):
    out = tmp_path / "elsewhere"
    report = debate.report(str(hostile_run(tmp_path / "run")), str(out))
    assert report == out / "report.html" and not (tmp_path / "run" / "report.html").exists()
    assert not re.search("://|<img src=x|<b>league", report.read_text())
    assert "mine.csv" in words(report)
    for written in (report, *(out / "plots").iterdir()):
        assert not any(
            place.encode() in written.read_bytes() for place in (*PRIVATE, str(tmp_path))
        )
    for plot in (out / "plots").glob("*.svg"):
        assert not ElementTree.parse(plot).findall(".//{*}img")
    drawn = {text.text for text in ElementTree.parse(out / "plots" / "ratings.svg").iter()}
    assert set(NAMES[:3]) <= drawn


@pytest.mark.usefixtures("no_plot_files")
@pytest.mark.parametrize(
    ("settings", "said", "absent"),
    [
        ({"pending": 1}, "There are no results yet.", "ratings"),
        ({"unscored": 1}, "There are no results yet.", "ratings"),
        ({"forfeits": 1}, "debates ended in a forfeit", "overlap"),
        ({"pending": 0.7, "motions": 6}, "This run is unfinished", None),
        ({"models": 2, "motions": 1}, "A demonstration, not a ranking.", None),
        ({"judges": [Judge(own=0)]}, "there is no other judge to compare with", None),
        (
            {"judges": [Judge(sharpness=0, position=30, logprobs=False)]},
            "Verdicts from judge-0 could be chance",
            None,
        ),
    ],
)
def test_runs_with_little_to_show(tmp_path, settings, said, absent):
    report = write_report(build_run(tmp_path, **{"models": 3, "text": True} | settings))
    assert said in words(report)
    assert absent not in sections(report)
    assert not re.search(r"\b(nan|None|inf)\b", words(report))


def test_a_run_with_nothing_scheduled(tmp_path):
    run = simulate()
    empty = {name: run.tables[name].clear() for name in ("motions", "debates")}
    assert sections(write_report(save(tmp_path, run.manifest, empty))) == ["setup"]


@pytest.mark.usefixtures("no_plot_files")
def test_groups_that_never_met_are_drawn_apart(tmp_path):
    text = words(write_report(split_run(tmp_path)))
    assert "2 groups never met" in text and "No result yet for model-04" in text
    assert "Rating within group 1" in text and "Rating within group 2" in text


@pytest.mark.usefixtures("no_plot_files")
def test_overlap_reaches_the_page(tmp_path):
    run = simulate(models=2, motions=8, strengths=[9, -9])
    on_topic = pl.col("model") == "model-00"
    speeches = run.tables["speeches"].join(run.tables["motions"], on="motion", suffix="_of_motion")
    text = pl.when(on_topic).then("text_of_motion").otherwise(pl.lit("Something else"))
    folder = save(
        tmp_path, run.manifest, run.tables | {"speeches": speeches.with_columns(text=text)}
    )
    text = words(write_report(folder))
    assert "model-00 100% n = 16 \u2013 n = 0 model-01 \u2013 n = 0 0% n = 16" in text
    assert "Speeches with more overlap won more" in text


def with_plots(monkeypatch, *names):
    figures = {name: plots.Figure() for name in names}
    for figure in figures.values():
        figure.text(0, 0, "plot")
    values = {"played": 1, "held": 1}
    monkeypatch.setattr(page, "SECTIONS", [lambda run: Section("debates", "", values, figures)])


def test_stale_plots_go_and_the_users_own_files_stay(tmp_path, monkeypatch):
    with_plots(monkeypatch, "old", "kept")
    write_report(build_run(tmp_path))
    (tmp_path / "plots" / "mine.pdf").write_text("mine")
    with_plots(monkeypatch, "kept")
    write_report(tmp_path)
    left = {plot.name for plot in (tmp_path / "plots").iterdir()}
    assert left == {"kept.pdf", "kept.svg", "mine.pdf"}


def test_a_failure_leaves_the_last_report_whole(tmp_path, monkeypatch):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def full_disk(run):
        yield "index", ""
        raise OSError(28, "No space left on device")

    with_plots(monkeypatch, "old")
    write_report(build_run(tmp_path))
    before = contents()
    with_plots(monkeypatch, "new")
    monkeypatch.setattr(page, "packs", full_disk)
    with pytest.raises(debate.DebateError, match="No space left"):
        write_report(tmp_path)
    assert contents() == before


def test_a_folder_that_is_not_a_run(tmp_path, cli):
    ran = cli("report", tmp_path / "missing")
    assert ran.code == 2 and "is not a run folder" in ran.err
    assert not (tmp_path / "missing").exists()
