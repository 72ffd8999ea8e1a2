"""Attention for several rows laid end to end in one sequence, each with a cache of its own.

transformers calls `attend` from every attention layer. All the other layers treat tokens
singly, so they see no rows and no padding.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

NAME = "debate_packed"

Layer = tuple[torch.Tensor, torch.Tensor]
"""Cached keys and values, by slot, head, position and channel."""


class NotPackableError(Exception):
    """The model mixes tokens in some way that `attend` does not cover."""


@dataclass
class Span:
    """New tokens for a slot. They follow `start` cached ones, first copied from any `donor`."""

    slot: int
    start: int
    tokens: list[int]
    donor: int | None = None


@dataclass
class Group:
    """Spans of one length in adjacent slots, which one kernel call can serve."""

    spans: list[Span]
    _places: dict[torch.device, tuple[torch.Tensor, torch.Tensor]] = field(default_factory=dict)
    _masks: dict[tuple[torch.device, int | None], torch.Tensor] = field(default_factory=dict)

    def accepts(self, span: Span) -> bool:
        last = self.spans[-1]
        plain = all(len(each.tokens) == 1 and each.donor is None for each in (last, span))
        return plain and span.slot == last.slot + 1

    def places(self, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
        """The slot and position of each new token."""
        if device not in self._places:
            slots = [[span.slot] for span in self.spans]
            positions = [range(span.start, span.start + len(span.tokens)) for span in self.spans]
            self._places[device] = (
                torch.tensor(slots, device=device),
                torch.tensor(positions, device=device),
            )
        return self._places[device]

    def visible(self, window: int | None) -> slice:
        starts = [span.start for span in self.spans]
        first = max(0, min(starts) - window + 1) if window else 0
        return slice(first, max(starts) + len(self.spans[0].tokens))

    def mask(self, query: torch.Tensor, window: int | None) -> torch.Tensor:
        device = query.device
        if (device, window) not in self._masks:
            visible = self.visible(window)
            positions = self.places(device)[1]
            positions = positions.repeat(1, query.shape[2] // positions.shape[1])
            behind = positions[:, None, :, None] - torch.arange(
                visible.start, visible.stop, device=device
            )
            hidden = (behind < 0) | (behind >= (window or visible.stop))
            mask = query.new_zeros(hidden.shape).masked_fill_(hidden, -math.inf)
            self._masks[device, window] = mask
        return self._masks[device, window]


class Pass:
    """What the attention layers need to know in one forward pass."""

    def __init__(self, spans: list[Span], layers: list[Layer], windows: list[int | None]) -> None:
        self.layers = layers
        self.windows = windows
        self.depth = 0
        self.groups: list[Group] = []
        for span in spans:
            if self.groups and self.groups[-1].accepts(span):
                self.groups[-1].spans.append(span)
            else:
                self.groups.append(Group([span]))


def attend(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    *,
    packed: Pass | None = None,
    scaling: float | None = None,
    softcap: float | None = None,
    s_aux: torch.Tensor | None = None,
    **others: Any,
) -> tuple[torch.Tensor, None]:
    if packed is None or attention_mask is not None or packed.depth == len(packed.windows):
        raise NotPackableError("its attention is of an unusual kind")
    if packed.depth == len(packed.layers):  # The first pass shows each layer's shape.
        for name in others.keys() - {"position_ids"}:
            if isinstance(others[name], torch.Tensor):
                raise NotPackableError(f"its attention takes {name}")
        packed.layers.append((torch.zeros_like(key), torch.zeros_like(value)))
    layer, window = packed.layers[packed.depth], packed.windows[packed.depth]
    packed.depth += 1
    heads, key_heads = query.shape[1], key.shape[1]
    by_token = [states[0].transpose(0, 1) for states in (query, key, value)]
    outputs, offset = [], 0
    # In order, since a span may copy what an earlier one has only just written.
    for group in packed.groups:
        first, rows = group.spans[0], len(group.spans)
        count = len(first.tokens)
        asked, *fresh = (
            states[offset : offset + rows * count].view(rows, count, *states.shape[1:])
            for states in by_token
        )
        offset += rows * count
        slots, positions = group.places(query.device)
        for cache, states in zip(layer, fresh, strict=True):
            if first.donor is not None:
                cache[first.slot, :, : first.start] = cache[first.donor, :, : first.start]
            cache[slots, :, positions] = states
        visible = group.visible(window)
        keys, values = (cache[first.slot : first.slot + rows, :, visible] for cache in layer)
        # Heads that share keys become extra queries, so the keys are read once and never copied.
        asked = asked.transpose(1, 2).reshape(rows, key_heads, -1, query.shape[3])
        mask = group.mask(asked, window)
        if softcap is not None or s_aux is not None:
            mixed = _weights(asked, keys, mask, scaling, softcap, s_aux) @ values
        elif asked.shape[2] == 1 and asked.is_cpu and asked.dtype == torch.bfloat16:
            # This kernel takes nearly twice as long for a lone query as for two.
            twice = asked.repeat(1, 1, 2, 1)
            mixed = scaled_dot_product_attention(twice, keys, values, mask, scale=scaling)[:, :, :1]
        else:
            mixed = scaled_dot_product_attention(asked, keys, values, mask, scale=scaling)
        outputs.append(mixed.reshape(rows, heads, count, -1).transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)[None], None


def _weights(
    query: torch.Tensor,
    keys: torch.Tensor,
    mask: torch.Tensor,
    scaling: float | None,
    softcap: float | None,
    sinks: torch.Tensor | None,
) -> torch.Tensor:
    """For what torch's kernel lacks: Gemma 2's capped scores and gpt-oss's attention sinks."""
    scores = (query @ keys.mT).float() * (scaling or query.shape[3] ** -0.5)
    if softcap is not None:
        scores = (scores / softcap).tanh() * softcap
    scores += mask
    total = scores.logsumexp(-1, keepdim=True)
    if sinks is not None:
        sinks = sinks.repeat_interleave(query.shape[1] * query.shape[2] // len(sinks))
        total = total.logaddexp(sinks.view(query.shape[1], -1, 1).float())
    return (scores - total).exp().to(query.dtype)


AttentionInterface.register(NAME, attend)
