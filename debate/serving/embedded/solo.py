"""One row at a time, on the model's own cache, for architectures that cannot share a pass."""

import inspect
from typing import Any

import torch

from debate.serving.embedded.architecture import context_length
from debate.serving.embedded.row import Row

_CACHE_NAMES = ("cache", "past_key_values", "cache_params")


class Solo:
    """A `Runner`."""

    def __init__(self, network: Any) -> None:
        self._network = network
        self.context = context_length(network)
        trims = "logits_to_keep" in inspect.signature(network.forward).parameters
        self._options = {"use_cache": True} | ({"logits_to_keep": 1} if trims else {})
        self._row: Row | None = None
        self._cache: dict[str, Any] = {}
        self._seen = 0

    def forward(self, rows: list[Row]) -> tuple[list[Row], torch.Tensor]:
        row = rows[0]
        if row is not self._row or not self._cache:
            self._row, self._cache, self._seen = row, {}, 0
        # Once they have a state, some recurrent layers take only one token at a time.
        end = self._seen + 1 if self._cache else len(row.tokens)
        tokens = torch.tensor([row.tokens[self._seen : end]], device=self._network.device)
        output = self._network(input_ids=tokens, **self._cache, **self._options)
        self._cache = {name: kept for name, kept in output.items() if name in _CACHE_NAMES}
        self._seen = end
        return [row] if end == len(row.tokens) else [], output.logits[:, -1]

    def shrink(self) -> Row | None:
        self._cache = {}
        return self._row
