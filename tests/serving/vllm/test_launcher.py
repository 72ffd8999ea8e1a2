import json
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

import debate
from debate import DebateError
from debate.config import load_config
from debate.serving.placement.cards import GB, Card
from tests import fake_vllm
from tests.fake_vllm import checkpoint


@pytest.fixture
def starts(tmp_path, monkeypatch):
    return fake_vllm.install(tmp_path, monkeypatch)


def config(contestants, judge, count=1, **settings):
    return {"motions": {"count": count}, "contestants": contestants, "judges": [judge], **settings}


def alive(starts):
    pids = [pid for start in starts() for pid in start["pids"] if psutil.pid_exists(pid)]
    found = []
    for pid in pids:
        try:
            found += [pid] if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE else []
        except psutil.NoSuchProcess:
            continue
    return found


def test_each_model_loads_once_and_a_finished_run_loads_none(starts, league, tmp_path):
    a, b = checkpoint(tmp_path / "a"), checkpoint(tmp_path / "b")
    twin = {"name": "hot", "model": b, "sampling": {"temperature": 1}}
    settings = config([{"model": a, "vllm": {"max_num_seqs": 9}}, b, twin], b)
    assert league.play(settings).problems == []
    assert [start["model"] for start in starts()] == ["a", "b"]
    flags = " ".join(starts()[0]["arguments"])
    assert "--host 127.0.0.1" in flags and "--max-num-seqs 9" in flags
    assert starts()[0]["telemetry_off"] == "1"
    assert not alive(starts)
    assert (league.folder / "logs" / "vllm-a.log").is_file()

    shutil.rmtree(a)
    assert league.play(settings).calls == 0
    assert len(starts()) == 2


def test_a_model_loads_at_most_once_a_turn(starts, league, tmp_path):
    a, b = checkpoint(tmp_path / "a"), checkpoint(tmp_path / "b")
    assert league.play(config([a, b], b, format="opening-rebuttal-closing")).problems == []
    assert [start["model"] for start in starts()] == ["a", "b", "a", "b"]


def test_a_checkpoint_is_known_by_its_contents(starts, league, server, tmp_path):
    def play(folder):
        return league.play(server.config([{"name": "a", "model": folder}, "bo"], count=1)).calls

    folder = checkpoint(tmp_path / "a")
    play(folder)
    assert play(str(shutil.copytree(folder, tmp_path / "moved"))) == 0
    Path(folder, "model.safetensors").write_text("z")
    assert play(folder) == 2 + 4


def test_the_real_cause_of_a_failed_start_is_shown(starts, league, server, tmp_path):
    broken = checkpoint(tmp_path / "a", fails_with="ValueError: Unknown architecture")
    [problem] = league.play(server.config([{"model": broken}, "bo", "cy"], count=1)).problems
    assert "ValueError: Unknown architecture" in problem and "vllm-a.log" in problem
    assert league.standings()["contests"] == 2
    assert len(starts()) == 1
    assert not alive(starts)


@pytest.mark.parametrize(("dies_after", "loads", "finishes"), [(3, 2, True), (0, 3, False)])
def test_a_dead_server_is_restarted_a_bounded_number_of_times(
    starts, league, server, tmp_path, dies_after, loads, finishes
):
    frail = {"model": checkpoint(tmp_path / "a", dies_after=dies_after), "concurrency": 1}
    played = league.play(server.config([frail, "bo"], count=2))
    assert (len(starts()), not played.problems) == (loads, finishes)
    assert not alive(starts)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_no_server_outlives_us(starts, server, tmp_path, how):
    path = tmp_path / "league.yaml"
    slow = {"model": checkpoint(tmp_path / "a", delay=60)}
    path.write_text(json.dumps(server.config([slow, "bo"])))
    command = [sys.executable, "-m", "debate", "run", path, "--out", tmp_path / "run"]
    # A shell's background jobs inherit an ignored SIGINT.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        while not starts() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.3)
        assert len(alive(starts)) == 2
        process.send_signal(how)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    deadline = time.monotonic() + 30
    while alive(starts) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not alive(starts)


def test_local_mistakes_are_found_before_any_load(starts, league, tmp_path):
    good = checkpoint(tmp_path / "good")
    short = checkpoint(tmp_path / "short", max_position_embeddings=512)
    base = checkpoint(tmp_path / "base")
    Path(base, "chat_template.jinja").unlink()
    for judge, message in [
        (short, "context of 512 tokens is too short"),
        (base, "no chat template"),
        (str(tmp_path / "absent"), "does not exist"),
        (str(tmp_path), "not a whole model"),
    ]:
        with pytest.raises(DebateError, match=message):
            league.play(config([good, {"name": "twin", "model": good}], judge))
    assert starts() == []


def pretend_gpus(monkeypatch, count, size):
    cards = tuple(Card("local", i, f"GPU-{i}", "Card", size * GB, size * GB) for i in range(count))
    monkeypatch.setattr("debate.serving.local.find_cards", lambda _: cards)


def flag(start, name):
    return start["arguments"][start["arguments"].index(name) + 1]


def test_small_models_share_a_card(starts, league, server, tmp_path, monkeypatch):
    pretend_gpus(monkeypatch, 1, 80)
    models = [{"model": checkpoint(tmp_path / name)} for name in "ab"]
    assert league.play(server.config(models, count=1)).problems == []
    assert [(s["gpus"], flag(s, "--gpu-memory-utilization")) for s in starts()] == [
        ("GPU-0", "0.46")
    ] * 2


def test_a_model_that_comes_back_sleeps(starts, league, server, tmp_path, monkeypatch):
    pretend_gpus(monkeypatch, 1, 8)
    models = [{"model": checkpoint(tmp_path / name)} for name in "ab"]
    models[0]["vllm"] = {"gpu_memory_utilization": 0.6}
    settings = server.config(models, count=1, format="opening-rebuttal-closing")
    assert league.play(settings).problems == []
    assert sorted(start["model"] for start in starts()) == ["a", "b"]
    assert not alive(starts)


def test_running_out_of_memory_brings_safer_plans(starts, league, server, tmp_path, monkeypatch):
    pretend_gpus(monkeypatch, 2, 80)
    fault = {"fails_with": "torch.OutOfMemoryError: CUDA out of memory", "unless": "2"}
    model = {"model": checkpoint(tmp_path / "a", num_attention_heads=8, **fault)}
    assert league.play(server.config([model, "bo"], count=1)).problems == []
    tried = [
        (flag(s, "--tensor-parallel-size"), "--enforce-eager" in s["arguments"]) for s in starts()
    ]
    assert tried == [("1", False), ("1", True), ("2", False)]


def test_adapters_of_one_base_share_its_server(starts, league, server, tmp_path):
    base = checkpoint(tmp_path / "base")
    for name, rank in (("x", 4), ("y", 24)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "adapter_config.json").write_text(json.dumps({"r": rank}))
        (tmp_path / name / "adapter_model.safetensors").write_text(name)
    models = [{"model": base}, *({"model": base, "adapter": str(tmp_path / n)} for n in "xy")]
    assert league.play(server.config(models, count=1)).problems == []
    [start] = starts()
    assert (flag(start, "--max-lora-rank"), flag(start, "--max-loras")) == ("32", "2")
    speeches = league.table("speeches", text=True)
    assert set(speeches["model"]) == {"base", "x", "y"}
    assert speeches["text"].n_unique() == 6

    debate.export(league.folder, tmp_path / "dataset")
    repeated = load_config(tmp_path / "dataset" / "config.yaml")
    assert [model.adapter for model in repeated.contestants] == [None, "x", "y"]


def test_a_checkpoint_overwritten_while_it_waits_is_not_passed_off(
    starts, league, server, tmp_path
):
    folder = checkpoint(tmp_path / "judge")
    server.script = lambda _: Path(folder, "model.safetensors").write_text("newer") and None
    [problem] = league.play(server.config(judges=[{"model": folder}], count=1)).problems
    assert "overwritten" in problem
    assert starts() == []


def test_a_hung_server_is_restarted(starts, league, server, tmp_path):
    hung = {"model": checkpoint(tmp_path / "a", delay=60)}
    [problem] = league.play(server.config([hung, "bo"], count=1, serving={"timeout": 0.2})).problems
    assert "vLLM hung" in problem
    assert len(starts()) == 3
