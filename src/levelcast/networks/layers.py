"""Layers whose first weights keep the signal's variance.

Torch's default weights shrink the signal at each layer, until the board has no say.
"""

from typing import TypeVar

import torch
from torch import nn

GAINS = {"elu": 1.55, "relu": 2.0}
"""The factor that makes up for the variance which an activation takes away."""

Layer = TypeVar("Layer", nn.Conv2d, nn.Linear)


def as_maps(planes: torch.Tensor) -> torch.Tensor:
    """From (n, rows, columns, planes) to a convolution's input, in the precision that it uses."""
    kind = planes.device.type
    dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32
    numbers = planes.view(torch.uint8) if planes.dtype == torch.bool else planes  # converts faster
    return numbers.permute(0, 3, 1, 2).to(dtype)


def convolution(inputs: int, filters: int, gain: float, kernel: int = 3) -> nn.Conv2d:
    return _initialise(nn.Conv2d(inputs, filters, kernel, padding=kernel // 2), gain)


def linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    return _initialise(nn.Linear(inputs, outputs), gain)


def _initialise(layer: Layer, gain: float) -> Layer:
    assert layer.bias is not None
    nn.init.normal_(layer.weight, std=(gain / layer.weight[0].numel()) ** 0.5)
    nn.init.zeros_(layer.bias)
    return layer
