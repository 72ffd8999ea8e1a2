"""What a model's config says about how far back it looks."""

import sys
from typing import Any

from debate.serving.embedded.attention import NotPackableError


def context_length(network: Any) -> int:
    config = network.config.get_text_config()
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        # Past this, transformers changes the position encoding of every row in the pass.
        return int(rope["original_max_position_embeddings"])
    stated = getattr(config, "max_position_embeddings", None) or sys.maxsize
    if rope.get("rope_type") == "yarn" and rope.get("factor"):
        return max(stated, int(rope["factor"] * rope.get("original_max_position_embeddings", 0)))
    return int(stated)


def attention_windows(network: Any) -> list[int | None]:
    """Each layer's sliding window, or None where it sees everything."""
    config = network.config.get_text_config()
    window = getattr(config, "sliding_window", None)
    kinds = getattr(config, "layer_types", None)
    if not network.is_backend_compatible():
        raise NotPackableError("its code does not use transformers' attention interface")
    if not kinds:
        return [window] * int(config.num_hidden_layers)
    for kind in set(kinds) - {"full_attention", "sliding_attention"}:
        raise NotPackableError(f"it has {kind} layers")
    return [window if kind == "sliding_attention" else None for kind in kinds]
