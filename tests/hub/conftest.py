import json
import shutil

import polars as pl
import pytest

import debate
from debate.config import load_config
from debate.hub import dataset
from debate.store.local import Local, write_local
from debate.store.restore import restore_run
from tests.hub_server import hub  # noqa: F401
from tests.synthetic import Judge, simulate


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """An unfinished run that holds something private in every place that can hold it."""
    folder = tmp_path_factory.mktemp("source") / "run"
    made = simulate(
        models=5,
        motions=8,
        judges=[Judge(), Judge(logprobs=False)],
        text=True,
        forfeits=0.04,
        unscored=0.05,
        pending=0.05,
        anchor="model-01",
    )
    tables, manifest = made.tables, made.manifest
    url, weights = "http://gpu-box.internal:8000/v1", "/srv/private-weights/ckpt"
    error = pl.when(pl.col("error").is_not_null()).then(pl.lit("http://other.internal refused"))
    tables["judgements"] = tables["judgements"].with_columns(error=error)
    echo = pl.format("{} I am lab/{}.", "text", "model")
    thinking = pl.lit(f"Asked at {url} with key-from-the-env-42, from {weights}.")
    tables["speeches"] = tables["speeches"].with_columns(text=echo, thinking=thinking)
    notes = [("note", e.name, "contestant", json.dumps({"n": e.id})) for e in manifest.contestants]
    notes.append(("note", None, None, json.dumps({"labeller": "lab/model-01"})))
    tables["findings"] = pl.DataFrame(notes, ["kind", "model", "role", "data"], orient="row")
    changes = {"name": "model-01-trial", "focus": ("model-01", "model-02", "model-04")}
    changes["motions"] = manifest.experiment.motions.model_copy(update={"source": "/srv/m/m.csv"})
    vllm = {"quantization": "fp8", "hf_overrides": {"draft": "/srv/private-draft/d"}}
    first, *others = manifest.contestants
    first = first.model_copy(update={"revision": "a" * 40, "settings": {"vllm": vllm}})
    experiment = manifest.experiment.model_copy(update=changes)
    changes = {"experiment": experiment, "contestants": (first, *others)}
    restore_run(folder, manifest.model_copy(update=changes), tables)

    served = {"model": "served", "url": url, "api_key_env": "LEAGUE_TEST_KEY"}
    config = load_config({"contestants": [served, weights], "judges": ["lab/judge"]})
    write_local(folder, Local(config=config))
    (folder / "logs").mkdir()
    (folder / "logs" / "vllm.log").write_text("a private log line")
    return folder


@pytest.fixture(scope="session")
def exported(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported") / "dataset"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEAGUE_TEST_KEY", "key-from-the-env-42")
        debate.export(run, folder)
    return folder


@pytest.fixture
def copy(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "copy")


@pytest.fixture
def plots(monkeypatch):
    """Replaces the report, which takes seconds to draw, with a page and these plots."""
    names = ["ratings.svg", "compass.svg"]

    def write_report(_, out):
        (out / "plots").mkdir(parents=True)
        for name in ("report.html", *(f"plots/{name}" for name in names)):
            (out / name).write_text(name)

    monkeypatch.setattr(dataset, "write_report", write_report)
    return names
