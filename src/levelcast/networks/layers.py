"""Layers whose first weights keep the signal's variance.

Torch's default weights shrink the signal at each layer, until the board has no say.
"""

from typing import TypeVar

from torch import nn

GAINS = {"elu": 1.55, "relu": 2.0}
"""The factor that makes up for the variance which an activation takes away."""

Layer = TypeVar("Layer", nn.Conv2d, nn.Linear)


def convolution(inputs: int, filters: int, gain: float, kernel: int = 3) -> nn.Conv2d:
    return _initialise(nn.Conv2d(inputs, filters, kernel, padding=kernel // 2), gain)


def linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    return _initialise(nn.Linear(inputs, outputs), gain)


def _initialise(layer: Layer, gain: float) -> Layer:
    assert layer.bias is not None
    nn.init.normal_(layer.weight, std=(gain / layer.weight[0].numel()) ** 0.5)
    nn.init.zeros_(layer.bias)
    return layer
