from pathlib import Path

import pytest

from debate import DebateError
from debate.config import load_config, parse_model

BASE = {"contestants": ["org/a", "org/b"], "judges": ["org/j"]}
CONFIGS = sorted((Path(__file__).parents[2] / "configs").glob("*.yaml"))


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.name)
def test_shipped_configs_load(path):
    assert load_config(path).name == path.stem


def test_init_writes_a_config_that_loads_and_never_overwrites(cli, tmp_path):
    path = tmp_path / "mine.yaml"
    assert cli("init", path).code == 0
    assert len(load_config(path).contestants) == 2
    path.write_text("precious")
    assert cli("init", path).code == 2
    assert path.read_text() == "precious"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"oponents": 3}, "unknown key 'oponents'. Did you mean 'opponents'"),
        ({"sampling": {"temprature": 1}}, "sampling: unknown key 'temprature'"),
        ({"opponents": 0}, "from 1 to 1000, or 'all'"),
        ({"contestants": ["org/a"]}, "at least 2"),
        ({"contestants": ["x/a", "y/a"]}, "2 entries are called 'a'"),
        ({"judges": [{"name": "j"}]}, r"judges\[1\].model: Field required"),
        ({"judges": [{"model": "j", "url": "localhost:80"}]}, "full address"),
        ({"judges": [{"model": "j", "vllm": {"--host": "0.0.0.0"}}]}, "loopback"),
        ({"judges": [{"model": "j", "technique": "socratic"}]}, "for contestants"),
        ({"judges": [{"model": "j", "revision": 1.10}]}, "put it in quotes"),
        ({"format": "esay"}, "Did you mean 'essay'"),
        ({"format": {"words": [250, 150]}}, "fewest < most"),
        ({"anchor": "c"}, "no contestant is called 'c'"),
        ({"name": "../up"}, "no slashes"),
        ({"prompts": {"judge": {"file": "absent.jinja"}}}, "cannot read absent.jinja"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(DebateError, match=message):
        load_config(BASE | change)


@pytest.mark.parametrize(
    "entry",
    [
        {"url": "http://me:hunter2@127.0.0.1/v1"},
        {"url": "http://127.0.0.1/v1?key=hunter2"},
        {"url": "http://127.0.0.1/v1", "api_key_env": "hf_hunter2"},
        {"url": "http://127.0.0.1/v1", "api_key": "hunter2"},
        {"vllm": {"hf_token": "hunter2"}},
    ],
)
def test_a_pasted_secret_is_refused_without_being_shown(entry):
    with pytest.raises(DebateError) as error:
        parse_model({"model": "m", **entry})
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows(tmp_path, encoding):
    path = tmp_path / "win.yaml"
    path.write_bytes("language: 中文\r\ncontestants: [a, b]\r\njudges: [j]\r\n".encode(encoding))
    assert load_config(path).language == "中文"


def test_broken_yaml_names_its_line(tmp_path):
    path = tmp_path / "bad.yaml"
    path.write_text("seed: 1\nname: a\nseed: 2\n")
    with pytest.raises(DebateError, match="line 3: found duplicate key"):
        load_config(path)


def test_paths_are_found_beside_the_config_and_stay_out_of_the_experiment(tmp_path):
    (tmp_path / "m.txt").write_text("Ban cars")
    (tmp_path / "rubric.txt").write_text("Wit")
    (tmp_path / "c.yaml").write_text(
        "motions: m.txt\njudging: {rubric: {file: rubric.txt}}\ncontestants: [a, b]\njudges: [j]"
    )
    config = load_config(tmp_path / "c.yaml")
    assert config.motions.source == str(tmp_path / "m.txt")
    assert config.judging.rubric == "Wit"
    assert str(tmp_path) not in config.experiment().model_dump_json()


def test_a_command_line_model_takes_every_setting():
    model = parse_model("{model: org/m, thinking: true}", url="http://127.0.0.1:1")
    assert (model.name, model.thinking, model.url) == ("m", 2048, "http://127.0.0.1:1/v1")
