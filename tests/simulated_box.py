"""A GPU box on a simulated clock, under the real pool, planner and tournament.

Sizes are those of the championship's models. Speeds are round figures for an 80 GB card.
"""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field

from debate.serving.engine import NodeLostError
from debate.serving.messages import Reply
from debate.serving.placement.cards import GB, Card, Host
from debate.serving.weights import Weights
from tests.standin import prose

# Gigabytes of weights, layers, heads, cache heads and hidden size.
SHAPES = {
    "Llama-3.1-8B-Instruct": (16.1, 32, 32, 8, 4096),
    "Qwen2.5-72B-Instruct": (145.4, 80, 64, 8, 8192),
    "Phi-3.5-mini-instruct": (7.6, 32, 32, 32, 3072),
    "starchat2-15b-v0.1": (31.9, 40, 48, 4, 6144),
    "Mistral-7B-Instruct-v0.3": (14.5, 32, 32, 8, 4096),
    "QwQ-32B-Preview": (65.5, 64, 40, 8, 5120),
    "Llama-3.3-70B-Instruct": (141.1, 80, 64, 8, 8192),
}
WEIGHT_BYTES_PER_SECOND = 8e13
PREFILL_COST = 0.15


def weights_of(entry, _pins):
    size, *values = SHAPES[entry.model.rpartition("/")[2]]
    keys = ("num_hidden_layers", "num_attention_heads", "num_key_value_heads", "hidden_size")
    shape = dict(zip(keys, values, strict=True))
    files = {"model.safetensors": int(size * GB)}
    return Weights(revision=entry.model, files=files, context=32768, thinks=False, shape=shape)


def cards(count, gibibytes, node="local"):
    size = gibibytes * 2**30
    return [Card(node, i, f"GPU-{node}-{i}", f"{gibibytes} GiB", size, size) for i in range(count)]


class SimulatedLoop(asyncio.SelectorEventLoop):
    """Jumps to the next timer rather than wait for it."""

    now = 0.0

    def __init__(self):
        super().__init__()
        select = self._selector.select

        def jump(timeout):
            assert timeout is not None and self.now < 10**6, "the run is stuck"
            self.now += timeout
            return select(0)

        self._selector.select = jump

    def time(self):
        return self.now


@dataclass
class Box:
    cards: list
    scale: float = 1
    """How many real calls each simulated one stands for."""
    spans: dict = field(default_factory=lambda: defaultdict(list))
    held: dict = field(default_factory=dict)
    loads: list = field(default_factory=list)
    lost_at: float = float("inf")

    def install(self, monkeypatch):
        monkeypatch.setattr("debate.serving.launchers.LocalNode", lambda: self)
        monkeypatch.setattr("debate.serving.launchers._check_disk", lambda _: None)
        monkeypatch.setattr("debate.serving.identity.describe_weights", weights_of)
        monkeypatch.setattr("debate.serving.session._TICK_SECONDS", 60)
        return self

    async def describe(self):
        return Host(tuple(self.cards), 1000 * GB, "vllm", True)

    async def download(self, launch):
        pass

    def launcher(self, launch):
        return SimulatedEngine(self, launch)

    def busy_share(self):
        end = max(stop for spans in self.spans.values() for _, stop in spans)
        busy = 0
        for spans in self.spans.values():
            reached = 0
            for start, stop in sorted(spans):
                busy += max(0, stop - max(start, reached))
                reached = max(reached, stop)
        return busy / end / len(self.cards)


class SimulatedEngine:
    def __init__(self, box, launch):
        self.box, self.launch, self.placement = box, launch, launch.placement
        self.size = launch.weights["files"]["model.safetensors"]
        self.free_at, self.asleep = 0, False

    async def start(self):
        self.box.held[self] = self.placement
        for card in self.placement.cards:
            assert sum(held.bytes_on(card) for held in self.box.held.values()) <= card.usable
        if not self.asleep:
            self.box.loads.append((self.launch.entry.name, len(self.placement.cards)))
        await self._occupy(3 if self.asleep else 40 + self.size / (2 * GB))
        return self

    async def stop(self, *, sleep=False):
        self.asleep = sleep and (self.asleep or self in self.box.held)
        if self.box.held.pop(self, None):
            await asyncio.sleep(2)

    async def generate(self, request, on_delta=None):
        assert self in self.box.held
        read = sum(len(message.text) for message in request.messages) / 4
        written = 40 if request.json_schema else request.thinking or 300
        speed = WEIGHT_BYTES_PER_SECOND / self.size * len(self.placement.cards)
        await self._occupy(self.box.scale * (written + PREFILL_COST * read) / speed)
        return Reply(text='{"winner": "A", "reasons": ""}' if request.json_schema else prose(200))

    async def _occupy(self, seconds):
        now = asyncio.get_running_loop().time()
        start = max(now, self.free_at)
        self.free_at = start + seconds
        await asyncio.sleep(min(self.free_at, self.box.lost_at) - now)
        if self.free_at > self.box.lost_at:
            raise NodeLostError("the node was lost")
        for card in self.placement.cards:
            self.box.spans[card.index].append((start, self.free_at))
