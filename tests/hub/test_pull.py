import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import debate
from debate.config import load_config
from debate.errors import DebateError
from debate.hub import checks
from debate.store.results import open_results
from tests.synthetic import build_run


def edit_index(folder, change):
    index = json.loads((folder / "league.json").read_text())
    change(index)
    (folder / "league.json").write_text(json.dumps(index))


def test_a_pulled_run_has_the_same_numbers(run, exported, tmp_path, cli):
    assert cli("pull", exported, tmp_path / "pulled").code == 0
    assert [path.name for path in (tmp_path / "pulled").iterdir()] == ["run.sqlite"]
    source = cli("standings", run, "--json")
    assert json.loads(source.out)["pending"] > 0
    assert cli("standings", tmp_path / "pulled", "--json") == source
    with open_results(run) as before, open_results(tmp_path / "pulled") as after:
        for name in (
            "motions",
            "debates",
            "speeches",
            "turns",
            "judgements",
            "findings",
            "timings",
        ):
            assert_frame_equal(getattr(before, name)(), getattr(after, name)())


def test_a_run_with_nothing_played_goes_out_and_comes_back(tmp_path):
    run = build_run(tmp_path / "run", pending=1.0)
    sent = debate.export(run, tmp_path / "out")
    assert "data/judgements.parquet" not in [file.path for file in sent.files]
    pulled = debate.pull(tmp_path / "out", tmp_path / "pulled")
    assert debate.standings(pulled).to_dict() == debate.standings(run).to_dict()


def test_a_pull_never_overwrites(run, exported):
    for target in (run, exported, run / "local.json"):
        with pytest.raises(DebateError, match="never overwrites"):
            debate.pull(exported, target)


def test_a_dataset_cannot_choose_how_models_are_served(copy, tmp_path, plots):
    choices = {"url": "http://planted.invalid", "api_key_env": "PLANTED", "trust_remote_code": True}

    def plant(index):
        index["manifest"]["serving"] = choices
        judge = index["manifest"]["judges"][0]
        judge |= choices | {"model": "/planted/folder"}
        judge["settings"] = choices | {"vllm": {"trust_remote_code": True, "tokenizer": "planted"}}

    edit_index(copy, plant)
    (copy / "local.json").write_text(json.dumps({"added_judges": [{"model": "x", **choices}]}))
    pulled = debate.pull(copy, tmp_path / "pulled")
    stored = b"".join(path.read_bytes() for path in pulled.iterdir()).lower()
    assert b"planted" not in stored
    assert b"trust_remote_code" not in stored
    debate.export(pulled, tmp_path / "again")
    judge = load_config(tmp_path / "again/config.yaml").judges[0]
    assert (judge.url, judge.trust_remote_code, judge.vllm) == (None, False, {})


def setting(**values):
    return lambda table: table.with_columns(
        **{k: pl.lit(v, table[k].dtype) for k, v in values.items()}
    )


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("debates", lambda table: table.drop("played"), "needs a column 'played'"),
        ("debates", lambda table: table.cast({"debate": pl.String}), "of type Int64"),
        ("debates", lambda table: table.clear(), "holds no debates"),
        ("debates", setting(pro="nobody"), "row 1: its pro is not in the run"),
        ("debates", setting(motion=999), "its motion is not in data/motions.parquet"),
        ("debates", setting(pro_words=-1), "pro_words is not from 0"),
        ("debates", setting(played=True), "played, but lacks a speech"),
        ("debates", setting(forfeit="pro"), "was forfeited or never played"),
        ("motions", setting(text=None), "text is empty"),
        ("motions", setting(text="Same"), "row 2: an earlier row has the same text"),
        ("judgements", lambda table: pl.concat([table, table]), "same judge, debate"),
        ("judgements", setting(score=1.5), "score is not from 0 to 1"),
        ("judgements", setting(score=float("nan")), "score is not from 0 to 1"),
        ("judgements", setting(pro_first_log_odds=float("inf")), "log_odds is not from"),
        ("judgements", setting(con_first_winner="C"), "con_first_winner is not A or B"),
        ("judgements", setting(con_first_winner=None), "a score without both winners"),
        ("judgements", setting(judge="model-00"), "its judge is not in the run"),
        ("speeches", setting(model="model-00"), "belongs to another debate or turn"),
        ("turns", setting(turn=1), "turn is not from 0 to 0"),
        ("findings", setting(data="[1"), "data is not a JSON object"),
        ("timings", setting(role="judge"), "its model is not in the run"),
    ],
)
def test_bad_tables_are_refused_by_row(copy, tmp_path, name, change, cause):
    path = copy / "data" / f"{name}.parquet"
    change(pl.read_parquet(path.read_bytes())).write_parquet(path)
    with pytest.raises(DebateError, match=cause):
        debate.pull(copy, tmp_path / "pulled")
    assert not (tmp_path / "pulled").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda index: index.update(format=2, manifest=None), "export format 2, from a newer"),
        (lambda index: index.pop("manifest"), "manifest: Field required"),
        (lambda index: index["files"].update({"../notes.txt": ""}), "should match pattern"),
        (lambda index: index["manifest"].update(judges=[]), "it has 0 judges"),
        (lambda index: index["manifest"]["judges"][0].update(id=1), "id of its own"),
        (lambda index: index["manifest"]["judges"][0].update(name="judge-1"), "the same name"),
        (lambda index: index["manifest"]["experiment"].update(name="../up"), "no slashes"),
        (lambda index: index["manifest"]["experiment"].update(engine="vllm"), "unknown key"),
        (
            lambda index: index["manifest"]["experiment"].update(prompts={"judge": {"file": "x"}}),
            "prompts.judge: Input should be a valid string",
        ),
    ],
)
def test_bad_manifests_are_refused(copy, tmp_path, change, cause):
    edit_index(copy, change)
    with pytest.raises(DebateError, match=cause):
        debate.pull(copy, tmp_path / "pulled")


def test_damaged_missing_and_oversized_files(copy, tmp_path, monkeypatch):
    def refused(cause, source=copy):
        with pytest.raises(DebateError, match=cause):
            debate.pull(source, tmp_path / "pulled")

    with monkeypatch.context() as patch:
        patch.setattr(checks, "MAX_ROWS", 10)
        refused("over 10 rows")
    table = copy / "data/turns.parquet"
    table.write_bytes(table.read_bytes()[:-20])
    refused("Cannot read data/turns.parquet")
    table.unlink()
    refused("No such file")
    (copy / "league.json").write_text("{")
    refused("Invalid JSON")
    refused("it has no league.json", tmp_path)
    refused("neither a folder nor a Hub dataset", tmp_path / "gone")
