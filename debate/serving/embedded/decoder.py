"""The decode loop: one forward pass, then one token for each row that is ready."""

import math
from typing import Protocol

import torch

from debate.serving.embedded.call import Call
from debate.serving.embedded.device import is_out_of_memory, release_memory
from debate.serving.embedded.row import Row
from debate.serving.embedded.sampling import alternatives, sample
from debate.serving.embedded.vocabulary import Vocabulary
from debate.serving.engine import EngineDeadError, RejectedError


class Runner(Protocol):
    context: int

    def forward(self, rows: list[Row]) -> tuple[list[Row], torch.Tensor]:
        """Works on some of the rows. Returns those now due a token, with their logits."""

    def shrink(self) -> Row | None:
        """After running out of memory, takes less on. Returns a row that cannot fit even so."""


class Decoder:
    def __init__(self, runner: Runner, vocabulary: Vocabulary) -> None:
        self._runner = runner
        self._vocabulary = vocabulary
        self._rows: list[Row] = []

    @property
    def busy(self) -> bool:
        return any(not row.call.over for row in self._rows)

    def add(self, call: Call) -> None:
        try:
            self._rows.append(Row(call, self._vocabulary, self._runner.context))
        except RejectedError as error:
            _reject(call, str(error))

    @torch.inference_mode()
    def step(self) -> None:
        self._rows = [row for row in self._rows if not row.call.over]
        if not self._rows:
            return None
        try:
            return self._extend(*self._runner.forward(self._rows))
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        # Outside the handler, whose traceback holds the failed pass's tensors.
        if row := self._runner.shrink():
            _reject(row.call, f"out of memory on one call of {len(row.tokens)} tokens")
        return release_memory()

    def _extend(self, rows: list[Row], logits: torch.Tensor) -> None:
        if not rows:
            return
        logits = logits.float()
        if not logits.amax(-1).isfinite().all():
            raise EngineDeadError("its output is not a number. Try dtype: bfloat16 or float32")
        for row, scores in zip(rows, logits, strict=True):
            _mask(row, scores)
        tokens = sample(
            logits,
            [row.request.temperature for row in rows],
            [row.request.top_p for row in rows],
            [row.chance() for row in rows],
        )
        for row, scores, token in zip(rows, logits, tokens, strict=True):
            if row.call.over:
                continue
            logprob, top = alternatives(scores, token) if row.wants_logprobs else (0.0, [])
            try:
                row.advance(token, logprob, top)
            except RejectedError as error:
                _reject(row.call, str(error))


def _mask(row: Row, scores: torch.Tensor) -> None:
    try:
        allowed = row.allowed()
    except RejectedError as error:
        _reject(row.call, str(error))
    else:
        if allowed is not None:
            banned = torch.from_numpy(~allowed[: len(scores)]).to(scores.device)
            scores.masked_fill_(banned, -math.inf)


def _reject(call: Call, cause: str) -> None:
    """With a new error, since a caught one's traceback would keep the model alive."""
    call.fail(RejectedError(cause))
