"""A model with its key-value cache: equal slots, each holding one sequence."""

from itertools import accumulate
from typing import Any

import torch

from debate.serving.embedded.architecture import attention_windows, context_length
from debate.serving.embedded.attention import NAME, Layer, NotPackableError, Pass, Span


class Slots:
    def __init__(self, network: Any) -> None:
        self._network = network
        self._device = network.device
        self._windows = attention_windows(network)
        self._layers: list[Layer] = []
        self.context = context_length(network)
        self.length = 1
        self.tokens: list[list[int]] = [[]]
        """What each slot holds. It outlasts its row, for later ones to reuse."""
        self._probe()
        self.token_bytes = sum(cache.nbytes for layer in self._layers for cache in layer)

    def forward(self, spans: list[Span], wanted: list[int]) -> torch.Tensor:
        """The logits that follow each of the spans numbered in `wanted`."""
        ends = list(accumulate(len(span.tokens) for span in spans))
        tokens = [token for span in spans for token in span.tokens]
        positions = [span.start + step for span in spans for step in range(len(span.tokens))]
        logits: torch.Tensor = self._network(
            input_ids=torch.tensor([tokens], device=self._device),
            position_ids=torch.tensor([positions], device=self._device),
            logits_to_keep=torch.tensor([ends[number] - 1 for number in wanted] or [0]),
            use_cache=False,
            packed=Pass(spans, self._layers, self._windows),
        ).logits
        return logits[0, : len(wanted)]

    def reshape(self, count: int, length: int, kept: list[int]) -> None:
        """The slots in `kept` become the first ones. One layer at a time needs little memory."""
        held = [self.tokens[slot][:length] for slot in kept]
        for depth, layer in enumerate(self._layers):
            keys, values = (
                old.new_zeros(count, old.shape[1], length, old.shape[3]) for old in layer
            )
            for new, old in zip((keys, values), layer, strict=True):
                for slot, (source, tokens) in enumerate(zip(kept, held, strict=True)):
                    new[slot, :, : len(tokens)] = old[source, :, : len(tokens)]
            self._layers[depth] = keys, values
        self.tokens = held + [[] for _ in range(count - len(held))]
        self.length = length

    def best_prefix(self, tokens: list[int]) -> tuple[int, int]:
        """The slot that holds the most of the start of `tokens`, and how much."""
        shared = [_shared_length(tokens, held) for held in self.tokens]
        return shared.index(max(shared)), max(shared)

    @torch.inference_mode()
    def _probe(self) -> None:
        ordinary = self._network.config._attn_implementation
        self._network.set_attn_implementation(NAME)
        try:
            self.forward([Span(slot=0, start=0, tokens=[0])], [0])
            if len(self._layers) != len(self._windows):
                raise NotPackableError("some of its layers have no ordinary attention")
        except NotPackableError:
            self._network.set_attn_implementation(ordinary)
            raise


def _shared_length(ours: list[int], theirs: list[int]) -> int:
    pairs = enumerate(zip(ours, theirs, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(ours), len(theirs)))
