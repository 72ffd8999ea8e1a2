"""All that a machine needs to know to start one engine. It can be sent to another machine."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from debate.config import Model, Serving
from debate.serving.placement.packing import Placement
from debate.serving.weights import Weights


@dataclass(frozen=True)
class Launch:
    entry: Model
    weights: Weights
    engine: Literal["vllm", "transformers"]
    context: int
    options: dict[str, JsonValue]
    """The user's own, for vLLM."""
    serving: Serving
    logs: Path
    adapters: dict[str, tuple[Model, Weights]] = field(default_factory=dict)
    """By the name that requests ask for."""
    placement: Placement | None = None
    may_sleep: bool = False
