"""However rows come, go and compete for memory, each gets the logits it would get alone."""

from dataclasses import dataclass

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from debate.serving.embedded import batch as batch_module
from debate.serving.embedded.batch import Batch
from debate.serving.embedded.device import Room
from debate.serving.embedded.slots import Slots
from tests.serving.embedded.tiny import Plain, save_model


@dataclass(eq=False)
class Sketch:
    tokens: list[int]
    limit: int
    arrives: int
    prompt_length: int
    cached_tokens: int | None = None


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    layers = {"sliding_window": 5, "layer_types": ["sliding_attention", "full_attention"]}
    folder = save_model(tmp_path_factory.mktemp("gemma"), "gemma3_text", **layers)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batch_module, "_HEADROOM", 2)
        patch.setattr(batch_module, "_LENGTH_STEP", 2)
        yield Plain(folder).network, Plain(folder).network


calls = st.tuples(
    st.lists(st.integers(1, 2), min_size=1, max_size=14), st.integers(1, 7), st.integers(0, 6)
)


@settings(max_examples=40)
@given(st.lists(calls, min_size=2, max_size=7), st.integers(10, 90), st.integers(1, 30))
def test_any_schedule_gives_the_plain_logits(networks, calls, cache_tokens, step_tokens):
    packed, plain = networks
    slots = Slots(packed)
    batch = Batch(slots, Room(2**30, cache_tokens * slots.token_bytes, step_tokens))
    rows = [Sketch(list(tokens), len(tokens) + more, at, len(tokens)) for tokens, more, at in calls]
    seen = {row: [] for row in rows}
    with torch.inference_mode():
        for step in range(400):
            if live := [row for row in rows if row.arrives <= step and len(row.tokens) < row.limit]:
                for row, logits in zip(*batch.forward(live), strict=True):
                    seen[row].append(logits)
                    row.tokens.append(int(logits.argmax()) % 3)
                assert len(slots.tokens) == 1 or len(slots.tokens) * slots.length <= cache_tokens
        for row in rows:
            assert len(row.tokens) == row.limit
            expected = plain(torch.tensor([row.tokens])).logits[0, row.prompt_length - 1 : -1]
            torch.testing.assert_close(torch.stack(seen[row]), expected, atol=1e-3, rtol=0)
