"""Sharing passes and prefixes must not change what any kind of model says."""

import asyncio

import pytest

from tests.serving.embedded.tiny import Plain, ask, save_model, serving

MIXED = {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]}
PACKED = {
    "llama": {},
    "mistral": {"sliding_window": 8},
    "qwen2": {"use_sliding_window": True, **MIXED},
    "qwen3": {},
    "qwen3_moe": {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "gemma2": {"attn_logit_softcapping": 0.5, **MIXED},
    "gemma3_text": MIXED,
    "gpt_oss": {"num_local_experts": 4, "num_experts_per_tok": 2, **MIXED},
    "phi": {},
    "phi3": {"sliding_window": 20},
    "granite": {"attention_multiplier": 0.2, "logits_scaling": 2.0},
    "smollm3": {"no_rope_layers": [1, 0]},
}
SOLO = {
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "qwen3_5_text": {
        "layer_types": ["linear_attention", "full_attention"],
        "linear_key_head_dim": 8,
        "linear_value_head_dim": 8,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 2,
    },
    "mamba": {},
    "falcon": {"head_dim": "unset"},
}
SHARED = "The motion is that cities should be run by lottery. "
REQUESTS = [
    ask(text, max_tokens, logprobs=99)
    for text, max_tokens in [
        (SHARED + "For.", 14),
        (SHARED + "Against, and at some length.", 5),
        ("Hi", 12),
        (SHARED + "For.", 9),
        (SHARED * 11, 6),
    ]
]


@pytest.mark.parametrize("kind", PACKED | SOLO)
async def test_output_equals_plain_generate(kind, tmp_path, caplog):
    folder = save_model(tmp_path, kind, **(PACKED | SOLO)[kind])
    async with serving(folder) as engine:
        replies = await asyncio.gather(*map(engine.generate, REQUESTS))
        replies.append(await engine.generate(REQUESTS[1]))
    plain = Plain(folder)
    for request, reply in zip([*REQUESTS, REQUESTS[1]], replies, strict=True):
        expected = plain.generate(request)
        ended = reply.finish == "stop"
        assert reply.usage.completion_tokens == len(expected) + ended
        # Leading blanks and thinking get no logprobs.
        expected = expected[len(expected) - len(reply.logprobs) :]
        # The byte 0xFF, which no text has, is spelt as nothing.
        assert [token.text or "\ufffd" for token in reply.logprobs] == [
            text for text, _ in expected
        ]
        assert [token.logprob for token in reply.logprobs] == pytest.approx(
            [logprob for _, logprob in expected], abs=1e-3
        )
    assert sum(len(reply.logprobs) for reply in replies) > 25
    assert ("one call at a time" in caplog.text) == (kind in SOLO)
    if kind in PACKED:
        assert sum(reply.usage.cached_tokens > len(SHARED) for reply in replies[:5]) == 3
        assert replies[5].usage.cached_tokens == replies[5].usage.prompt_tokens - 1
