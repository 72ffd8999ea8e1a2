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

from debate import DebateError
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
    broken = checkpoint(tmp_path / "a", fails_with="torch.OutOfMemoryError: CUDA out of memory")
    [problem] = league.play(server.config([{"model": broken}, "bo", "cy"], count=1)).problems
    assert "OutOfMemoryError: CUDA out of memory" in problem and "vllm-a.log" in problem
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
