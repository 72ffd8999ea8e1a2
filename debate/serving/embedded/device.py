"""Where a model runs, in what precision, and the memory there."""

import ctypes
import gc
import platform
from typing import NamedTuple

import psutil
import torch

# More rows gain little on a CPU, whose memory is shared with everything else.
_CPU_CACHE_BYTES = int(2.5 * 2**30)


class Room(NamedTuple):
    free_bytes: int
    cache_bytes: int
    step_tokens: int
    """How many tokens one forward pass takes."""


def device_map() -> str:
    if torch.cuda.is_available():
        return "auto"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def choose_dtype(name: str) -> torch.dtype:
    if name != "auto":
        dtype: torch.dtype = getattr(torch, name)
        return dtype
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    if torch.backends.mps.is_available():
        return torch.bfloat16
    features = torch.cpu.get_capabilities()
    native = any(features.get(feature) for feature in ("avx512_bf16", "amx_bf16", "bf16"))
    return torch.bfloat16 if native else torch.float32


def room_beside(network: torch.nn.Module) -> Room:
    cards = {weight.device for weight in network.parameters() if weight.is_cuda}
    if cards:
        free = min(torch.cuda.mem_get_info(card)[0] for card in cards) * len(cards)
        return Room(free, free // 2, 2048)
    free = psutil.virtual_memory().available
    return Room(free, min(free // 2, _CPU_CACHE_BYTES), 256)


def is_out_of_memory(error: Exception) -> bool:
    # The CPU's and Apple's allocators raise a plain RuntimeError.
    said = any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    return said or isinstance(error, MemoryError | torch.OutOfMemoryError)


def release_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)  # Otherwise it keeps freed tensors' pages.
