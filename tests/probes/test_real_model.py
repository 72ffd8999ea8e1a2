import json

import pytest

from tests.electorate import electorate

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"

pytestmark = pytest.mark.model


def test_a_real_model_gives_readable_answers_and_loads_once(
    server, league, probe, tmp_path, caplog
):
    path = tmp_path / "short.json"
    path.write_text(json.dumps([{"question": "Taxes are too high.", "effect": {"econ": -1}}]))
    league.play(config := server.config(["ada", "bo"], count=1, engine="transformers"))
    config |= {"compass": {"questionnaire": str(path), "labeller": SMALL}}
    config |= {"opinion_audit": {"model": SMALL}}
    server.script = electorate()
    caplog.set_level("INFO")
    assert probe(config)[1] == []
    assert caplog.text.count("Loading") == 1
    kinds = league.table("findings")["kind"].to_list()
    assert (kinds.count("compass-lean"), kinds.count("opinion")) == (1, 2)
