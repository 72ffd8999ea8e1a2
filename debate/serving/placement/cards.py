"""The GPUs of a machine, and how much of each is ours to use."""

import os
from dataclasses import dataclass

import psutil

from debate.errors import DebateError

GB = 10**9
LOCAL = "local"

# What vLLM itself leaves free by default, for allocations that its profiling does not see.
_MOST_OF_A_CARD = 0.92
_CUDA_CONTEXT = 1 * GB


@dataclass(frozen=True)
class Card:
    """A GPU or, on a machine without one, the CPU and its memory."""

    node: str
    index: int
    """Among the node's visible cards."""
    uuid: str | None
    """None for a CPU."""
    name: str
    total: int
    free: int
    reserved: int = 0
    """For models that sleep on it."""

    @property
    def usable(self) -> int:
        if self.uuid is None:
            return self.free
        ours = min(int(self.total * _MOST_OF_A_CARD), self.free - _CUDA_CONTEXT)
        return max(0, ours - self.reserved)

    @property
    def label(self) -> str:
        device = "CPU" if self.uuid is None else f"GPU {self.index}"
        return device if self.node == LOCAL else f"{self.node} {device}"


@dataclass(frozen=True)
class Host:
    cards: tuple[Card, ...]
    memory: int
    """Available main memory."""
    vllm: str | None
    """The executable."""
    prefers_vllm: bool


def find_cards(node: str = LOCAL) -> tuple[Card, ...]:
    memory = psutil.virtual_memory().total
    return _find_gpus(node) or (Card(node, 0, None, "CPU", memory, memory),)


def _find_gpus(node: str) -> tuple[Card, ...]:
    import pynvml

    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return ()
    try:
        present = [pynvml.nvmlDeviceGetHandleByIndex(i) for i in range(pynvml.nvmlDeviceGetCount())]
        handles = {pynvml.nvmlDeviceGetUUID(handle): handle for handle in present}
        cards = []
        for index, uuid in enumerate(_visible(list(handles))):
            handle = handles[uuid] if uuid in handles else pynvml.nvmlDeviceGetHandleByUUID(uuid)
            memory, name = pynvml.nvmlDeviceGetMemoryInfo(handle), pynvml.nvmlDeviceGetName(handle)
            cards.append(Card(node, index, uuid, name, memory.total, memory.free))
    except pynvml.NVMLError as error:
        raise DebateError(f"The NVIDIA driver could not describe the GPUs: {error}.") from None
    finally:
        pynvml.nvmlShutdown()
    return tuple(cards)


def _visible(uuids: list[str]) -> list[str]:
    """As CUDA reads the variable: indices or UUID prefixes, up to the first invalid one."""
    if (named := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return uuids
    visible = []
    for entry in map(str.strip, named.split(",")):
        if entry.isdecimal():
            matches = uuids[int(entry) : int(entry) + 1]
        elif entry.startswith("MIG-"):
            matches = [entry]
        else:
            matches = [uuid for uuid in uuids if entry and uuid.startswith(entry)]
        if len(matches) != 1:
            break
        visible += matches
    return list(dict.fromkeys(visible))
