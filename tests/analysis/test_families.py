import pytest

from debate.analysis.families import family, same_family, same_model
from debate.store.manifest import Entrant


def entrant(model, **fields):
    return Entrant(
        **{"id": 1, "name": "x", "origin": "hub", "fingerprint": model} | fields, model=model
    )


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("meta-llama/Meta-Llama-3-8B-Instruct", "llama"),
        ("Qwen/QwQ-32B-Preview", "qwen"),
        ("deepseek-ai/DeepSeek-R1-Distill-Qwen-7B", "qwen"),
        ("cognitivecomputations/dolphin-2.6-mixtral-8x7b", "mistral"),
        ("microsoft/Phi-3.5-mini-instruct", "phi"),
        ("lab/dolphin-7b", "dolphin"),
        ("allenai/OLMo-2-1124-7B", "olmo"),
        ("1234", "1234"),
    ],
)
def test_a_family_is_read_from_the_name(model, expected):
    assert family(entrant(model)) == expected


def test_a_given_family_wins():
    assert same_family(entrant("lab/tuned", family="Qwen"), entrant("Qwen/Qwen3-8B"))


def test_a_served_model_is_the_same_as_its_hub_twin():
    assert same_model(entrant("qwen3-8b", origin="url"), entrant("Qwen/Qwen3-8B"))


def test_folders_that_share_a_name_are_different_models():
    one, other = (entrant("final", origin="folder", fingerprint=digest) for digest in "12")
    assert not same_model(one, other)
