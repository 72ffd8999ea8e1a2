"""Choosing tokens from logits."""

import math
from collections.abc import Sequence

import torch

from debate.serving.embedded.row import Alternatives
from debate.serving.messages import TOP_LOGPROBS

# Most draws are settled among this many tokens, which spares sorting the whole vocabulary.
_SHORTLIST = 128
_COLDEST = 1e-5


def sample(
    logits: torch.Tensor,
    temperatures: Sequence[float],
    top_ps: Sequence[float],
    chances: Sequence[float],
) -> list[int]:
    """One token a row. `chances` are uniform draws from [0, 1)."""
    tokens = logits.argmax(-1)
    warm = [row for row, temperature in enumerate(temperatures) if temperature >= _COLDEST]
    if warm:
        settings = logits.new_tensor([temperatures, top_ps, chances])[:, warm, None]
        temperature, top_p, chance = settings
        probabilities = (logits[warm] / temperature).softmax(-1)
        tokens[warm] = _draw(probabilities, top_p, chance, min(_SHORTLIST, logits.shape[1]))
    return tokens.tolist()


def _draw(
    probabilities: torch.Tensor, top_p: torch.Tensor, chance: torch.Tensor, width: int
) -> torch.Tensor:
    best, tokens = probabilities.topk(width)
    running = best.cumsum(-1)
    nucleus = torch.searchsorted(running, top_p).clamp(max=width - 1)
    mass = running.gather(1, nucleus)
    whole = width == probabilities.shape[1]
    target = chance * (mass if whole else mass.where(top_p < 1, 1.0))
    drawn = tokens.gather(1, torch.searchsorted(running, target).clamp(max=width - 1))[:, 0]
    beyond = (running[:, -1:] < top_p.where(top_p < 1, target))[:, 0]
    if not whole and beyond.any():
        rest = probabilities[beyond], top_p[beyond], chance[beyond]
        drawn[beyond] = _draw(*rest, probabilities.shape[1])
    return drawn


def alternatives(logits: torch.Tensor, token: int) -> tuple[float, Alternatives]:
    """The token's log-probability, and those of the likeliest tokens that are allowed."""
    logprobs = logits.log_softmax(-1)
    values, tokens = logprobs.topk(TOP_LOGPROBS)
    top = zip(tokens.tolist(), values.tolist(), strict=True)
    return float(logprobs[token]), [(other, value) for other, value in top if value > -math.inf]
