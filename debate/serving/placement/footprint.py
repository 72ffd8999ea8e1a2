"""How much memory a model takes, from its config and the sizes of its files."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from debate.serving.placement.cards import GB

# Activations, CUDA graphs and communication buffers, on each card.
OVERHEAD = 3 * GB
# Full contexts that the KV cache holds. Calls are about a third of one, and share prefixes.
LEAST_CONTEXTS = 2
WANTED_CONTEXTS = 24

_BYTES_PER_WEIGHT = {"float32": 4, "float": 4}
# Against 16-bit weights, when vLLM quantises as it loads. Embeddings stay as they are.
_QUANTISED_SHARE = {"fp8": 0.58, "bitsandbytes": 0.36}


@dataclass(frozen=True)
class Footprint:
    name: str
    weights: int
    cache_per_context: int = 0
    heads: int = 1
    cache_heads: int = 1
    whole_host: bool = False
    """The embedded engine spreads itself over every card that it sees."""
    cards: int | None = None
    """Set by the user, as are the next three."""
    fraction: float | None = None
    allowed: tuple[int, ...] = ()
    most_replicas: int | None = None
    fewest_cards: int = 1
    effort: float = 1.0
    """The cost of a job for each byte of weights, against that of a model which does not think."""

    def on_each(self, cards: int, contexts: int) -> int:
        # Cache heads are copied, not split, once there are more cards than heads.
        cache = self.cache_per_context * contexts // min(cards, self.cache_heads)
        return self.weights // cards + cache + OVERHEAD

    def splits(self, most: int) -> list[int]:
        """The card counts that it can be split over."""
        if self.cards:
            return [self.cards] if self.cards <= most else []
        return [
            count
            for count in range(self.fewest_cards, most + 1)
            if self.heads % count == 0
            and (self.cache_heads % count == 0 or count % self.cache_heads == 0)
        ]


def size_model(
    name: str, stored: int, config: Mapping[str, Any], context: int, options: Mapping[str, Any]
) -> Footprint:
    """`stored` is the size of the weight files, so quantised ones count as what they are.
    `options` are vLLM's."""
    width = _BYTES_PER_WEIGHT.get(options.get("dtype", "auto"), 2)
    weights = float(stored)
    if not config.get("quantization_config"):
        weights *= width / _BYTES_PER_WEIGHT.get(
            config.get("dtype") or config.get("torch_dtype", ""), 2
        )
        weights *= _QUANTISED_SHARE.get(options.get("quantization", ""), 1)

    heads = config.get("num_attention_heads") or config.get("n_head") or 1
    cache_heads = config.get("num_key_value_heads") or heads
    head_size = (
        config.get("head_dim") or (config.get("hidden_size") or config.get("n_embd") or 0) // heads
    )
    per_layer = 2 * cache_heads * head_size
    if latent := config.get("kv_lora_rank"):
        cache_heads, per_layer = 1, latent + config.get("qk_rope_head_dim", 0)
    layers = config.get("num_hidden_layers") or config.get("n_layer") or 0
    cache_width = 1 if str(options.get("kv_cache_dtype")).startswith("fp8") else width

    tensor, pipeline, data = (
        options.get(f"{kind}_parallel_size") for kind in ("tensor", "pipeline", "data")
    )
    cards = (tensor or 1) * (pipeline or 1) * (data or 1) if tensor or pipeline or data else None
    offloaded = options.get("cpu_offload_gb", 0) * 2**30 * (cards or 1)
    return Footprint(
        name=name,
        weights=max(1, int(weights * (data or 1) - offloaded)),
        cache_per_context=layers * per_layer * cache_width * context,
        heads=heads,
        cache_heads=cache_heads,
        cards=cards,
        fraction=options.get("gpu_memory_utilization"),
    )
