"""Faster kernels for the same arithmetic, in float32 on the CPU. Quantising would be faster still, and less right."""

import functools
import platform

import torch
from transformers.activations import NewGELUActivation

_FEWEST_ROWS = 16


def speed_up_on_cpu(model: torch.nn.Module) -> None:
    for module in model.modules():
        if type(module) is NewGELUActivation:  # It is eight passes over memory, where one will do.
            module.forward = functools.partial(torch.nn.functional.gelu, approximate="tanh")  # type: ignore[method-assign]
        elif type(module) is torch.nn.Linear and _has_onednn():
            module.forward = functools.partial(_linear, module.weight, module.bias)  # type: ignore[method-assign]


def _linear(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    """torch leaves float32 products to MKL, which runs at two thirds of oneDNN's speed on AMD's processors."""
    if inputs.numel() < _FEWEST_ROWS * weight.shape[1]:
        return torch.nn.functional.linear(inputs, weight, bias)
    product: torch.Tensor = torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")
    return product


@functools.cache
def _has_onednn() -> bool:
    """The operator is one that torch keeps for its compiler, so it is tried before it is trusted."""
    weight = torch.arange(12.0).reshape(3, 4)
    inputs = torch.ones(_FEWEST_ROWS, 4)
    try:
        return platform.machine() == "x86_64" and torch.equal(_linear(weight, None, inputs), inputs @ weight.T)
    except (AttributeError, RuntimeError):
        return False
