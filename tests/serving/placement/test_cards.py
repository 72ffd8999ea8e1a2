from types import SimpleNamespace

import pynvml
import pytest

from debate.serving.placement.cards import GB, find_cards


@pytest.fixture(autouse=True)
def three_gpus(monkeypatch):
    answers = {
        "nvmlInit": lambda: None,
        "nvmlShutdown": lambda: None,
        "nvmlDeviceGetCount": lambda: 3,
        "nvmlDeviceGetHandleByIndex": lambda index: index,
        "nvmlDeviceGetUUID": lambda index: f"GPU-{'abc'[index]}1",
        "nvmlDeviceGetName": lambda _: "Card",
        "nvmlDeviceGetMemoryInfo": lambda i: SimpleNamespace(
            total=100 * GB, free=(100 - 30 * i) * GB
        ),
    }
    for name, answer in answers.items():
        monkeypatch.setattr(pynvml, name, answer)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def test_memory_that_others_hold_is_left_to_them():
    assert [card.usable // GB for card in find_cards()] == [92, 69, 39]


@pytest.mark.parametrize(
    ("visible", "uuids"),
    [
        ("2, 0", ["GPU-c1", "GPU-a1"]),
        ("GPU-b", ["GPU-b1"]),
        ("1,7,0", ["GPU-b1"]),
        ("", [None]),
        ("-1", [None]),
    ],
)
def test_cuda_visible_devices(monkeypatch, visible, uuids):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert [card.uuid for card in find_cards()] == uuids
