import base64
import json
import re
import zlib

import datasets
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal, assert_series_equal

import debate
from debate.config import load_config
from debate.errors import DebateError
from debate.hub.card import render_card, repeat_config
from debate.hub.tables import Snapshot
from debate.hub.withholding import withhold
from debate.inputs.motions import load_motions
from debate.store.results import open_results
from tests.synthetic import simulate


def everything_in(folder):
    """The text of every file, with tables and the report's transcripts unpacked."""
    parts = []
    for path in (path for path in folder.rglob("*") if path.is_file()):
        parquet = path.suffix == ".parquet"
        text = pl.read_parquet(path).write_csv() if parquet else path.read_text("latin-1")
        packs = re.findall(r">(e[A-Za-z0-9+/]{40,}=*)<", text) if path.suffix == ".html" else []
        assert packs or path.name != "report.html" or text == path.name
        parts += [path.name, text, *(zlib.decompress(base64.b64decode(p)).decode() for p in packs)]
    return "\n".join(parts)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_datasets_opens_every_table(exported, hub):
    names = datasets.get_dataset_config_names(str(exported))
    assert sorted(names) == sorted(path.stem for path in exported.glob("data/*"))
    for name in names:
        rows = pl.read_parquet(exported / "data" / f"{name}.parquet").height
        assert len(datasets.load_dataset(str(exported), name, split="train")) == rows
    assert {"motion_text", "score"} <= set(datasets.load_dataset(str(exported))["train"].features)


def test_each_orders_probability_gives_the_score(exported):
    table = pl.read_parquet(exported / "data/judgements.parquet").filter(judge="judge-0")
    odds = [table[f"{order}_first_probability"] for order in ("pro", "con")]
    odds = (odds[0] / (1 - odds[0]) * odds[1] / (1 - odds[1])).sqrt()
    assert_series_equal(odds / (1 + odds), table["score"], check_names=False)


def test_no_key_address_path_or_log_goes_out(exported, run):
    text = everything_in(exported)
    for secret in (".internal", "key-from-the-env", "LEAGUE_TEST_KEY", "/srv/", "private log"):
        assert secret not in text
    assert str(run) not in text
    assert "Asked at [withheld] with [withheld], from [withheld]." in text


def test_the_card_has_the_standings_and_a_config_that_loads(exported, run):
    card, config = (exported / "README.md").read_text(), load_config(exported / "config.yaml")
    assert (exported / "config.yaml").read_text() in card
    for row in debate.standings(run).standings.iter_rows(named=True):
        assert f"| {row['model']} | {row['wins']} | {row['draws']} | {row['losses']} |" in card
    first = config.contestants[0]
    assert (first.model, first.revision) == ("lab/model-00", "a" * 40)
    assert first.vllm["quantization"] == "fp8"
    with open_results(run) as results:
        motions = results.motions().select("text", "info").rows()
    assert [(m.text, m.info) for m in load_motions(config.motions).motions] == motions


def test_excluded_and_renamed_models_appear_nowhere(run, tmp_path, cli):
    out = tmp_path / "out"
    ran = cli("export", run, out, "--exclude", "model-04", "--rename", "model-01=Mystery", "--json")
    listed = json.loads(ran.out)
    assert {out / file["path"] for file in listed["files"]} == set(contents(out))
    assert listed["contestants"] == ["model-00", "Mystery", "model-02", "model-03"]
    text = everything_in(out)
    for name in ("model-04", "model-01", "family-4", "family-1"):
        assert name not in text
    assert "I am Mystery." in text
    config = load_config(out / "config.yaml")
    assert (config.anchor, config.focus) == ("Mystery", ("Mystery", "model-02"))
    pulled = debate.standings(debate.pull(out, tmp_path / "pulled")).standings
    assert pulled.equals(pl.read_parquet(out / "data/standings.parquet"))


def test_renaming_changes_no_number_even_when_names_swap(run, tmp_path, plots):
    swap = {"model-00": "model-01", "model-01": "model-00"}
    debate.export(run, tmp_path / "out", rename=swap)
    written = pl.read_parquet(tmp_path / "out/data/standings.parquet")
    restored = written.with_columns(pl.col("model").replace(swap))
    assert_frame_equal(restored, debate.standings(run).standings, rel_tol=1e-9)


@settings(max_examples=15)
@given(st.sets(st.sampled_from(["model-00", "model-01", "model-04", "judge-1"])))
def test_excluding_leaves_exactly_the_others_debates(run, exclude):
    with open_results(run) as results:
        whole = Snapshot.read(results)
    left = withhold(whole, exclude, {}).tables
    rows = whole.tables["debates"].to_dicts()
    assert left["debates"].to_dicts() == [r for r in rows if not {r["pro"], r["con"]} & exclude]
    assert set(left["speeches"]["speech"]) == set(left["turns"]["speech"])
    assert set(left["judgements"]["debate"]) <= set(left["debates"]["debate"])
    assert not exclude & {*left["judgements"]["judge"], *left["findings"]["model"]}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--exclude", "modl-00"], "Did you mean 'model-00'"),
        (["--exclude", "judge-0", "--exclude", "judge-1"], "needs two contestants and a judge"),
        (["--rename", "model-00"], "OLD=NEW"),
        (["--rename", "model-00=model-01"], "2 contestants would be called 'model-01'"),
        (["--rename", "model-00=a\x1bb"], "is no name"),
        (["--rename", "model-00=x", "--exclude", "model-00"], "both excluded and renamed"),
    ],
)
def test_bad_options_write_nothing(run, tmp_path, cli, options, cause):
    ran = cli("export", run, tmp_path / "out", *options)
    assert (ran.code, cause in ran.err, (tmp_path / "out").exists()) == (2, True, False)


def test_an_export_replaces_only_its_own_files(run, tmp_path, plots):
    debate.export(run, tmp_path)
    (tmp_path / "plots/mine.svg").write_text("mine")
    plots.remove("compass.svg")
    debate.export(run, tmp_path, exclude=["model-04"])
    assert sorted(path.name for path in tmp_path.glob("plots/*")) == ["mine.svg", "ratings.svg"]
    assert "model-04" not in everything_in(tmp_path)

    (tmp_path / "README.md").write_text("My own words")
    before = contents(tmp_path)
    with pytest.raises(DebateError, match=r"README\.md is not as an export left it"):
        debate.export(run, tmp_path)
    assert contents(tmp_path) == before


def test_other_folders_and_files_are_refused(run, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for target, cause in [
        (tmp_path, "is not an export"),
        (run, "is not an export"),
        (tmp_path / "notes.txt", "Not a directory"),
    ]:
        with pytest.raises(DebateError, match=cause):
            debate.export(run, target)
    with pytest.raises(DebateError, match="not a run folder"):
        debate.export(tmp_path, tmp_path / "out")
    assert contents(tmp_path) == {tmp_path / "notes.txt": b"mine"}


def with_prompt(text, **changes):
    manifest = simulate(motions=1).manifest
    experiment = manifest.experiment.model_copy(update={"prompts": {"speech": text}, **changes})
    return manifest.model_copy(update={"experiment": experiment})


@settings(max_examples=40)
@given(st.text("a `#:-'\"{}\n\t\r\x85é中", min_size=1).map(str.strip).filter(bool))
def test_any_prompt_survives_the_config(tmp_path_factory, prompt):
    path = tmp_path_factory.getbasetemp() / "repeat.yaml"
    path.write_bytes(repeat_config(with_prompt(prompt), ()).encode())
    assert load_config(path).prompts == {"speech": prompt}


def test_outside_text_stays_text_in_the_card(run):
    manifest = with_prompt("a\n```\n<b>", name="<img> [a](b) | c")
    card = render_card(manifest, debate.standings(run), {"debates": 1}, [], ())
    assert r"# \<img\> \[a\](b) \| c" in card
    assert "\n````yaml\n" in card
