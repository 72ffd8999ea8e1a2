"""Faster matrix products on x86 processors."""

import torch
from torch import nn


class PackedLinear(nn.Module):
    """A linear layer whose weight is laid out once for oneDNN, as torch.compile would do it.

    torch's own layer does so on every call in bfloat16, and in float32 uses MKL, which runs at
    half the speed on AMD processors.
    """

    def __init__(self, plain: nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(plain.weight.detach(), 64)
        self._bias = None if plain.bias is None else plain.bias.detach().clone()
        self._multiply = torch.ops.mkldnn._linear_pointwise.default

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        product: torch.Tensor = self._multiply(states, self.weight, self._bias, "none", [], "")
        return product


def pack_linear_layers(network: nn.Module) -> None:
    features = torch.cpu.get_capabilities()
    native = {torch.float32: features.get("avx2"), torch.bfloat16: features.get("avx512_bf16")}
    if not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return
    # By name, so that each plain weight is freed as soon as it has been replaced.
    for name in [name for name, layer in network.named_modules() if type(layer) is nn.Linear]:
        layer = network.get_submodule(name)
        assert isinstance(layer, nn.Linear)
        if layer.weight.is_cpu and native.get(layer.weight.dtype):
            network.set_submodule(name, PackedLinear(layer))
    # One weight that still points into the checkpoint keeps the whole file mapped in memory.
    for weight in network.parameters():
        if weight.is_cpu and native.get(weight.dtype):
            weight.data = weight.data.clone()
