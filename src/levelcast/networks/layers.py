"""The layers that convolutional networks are made of, and their NumPy form.

A network is written once, against `Ops`. Torch runs it for training and, being over twice as
fast, for play. `NumpyOps` runs it on the base install, which has no torch.
"""

from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

Array = Any
"""A NumPy array or a torch tensor. Maps are (n, channels, rows, columns)."""

_NORM_EPSILON = 1e-5  # torch's


class LayerSpec(NamedTuple):
    """A layer's kind and the shape of its weight. A projection is a dense layer without a bias.

    gain: scales the variance of the first weights. Torch's default weights would shrink the
        signal at each layer, until the board has no effect on the scores.
    """

    kind: Literal["convolution", "dense", "projection", "batch_norm", "table"]
    shape: tuple[int, ...]
    gain: float = 1.0


def convolution(inputs: int, filters: int, gain: float, kernel: int = 3) -> LayerSpec:
    return LayerSpec("convolution", (filters, inputs, kernel, kernel), gain)


def dense(inputs: int, outputs: int, gain: float = 1.0) -> LayerSpec:
    return LayerSpec("dense", (outputs, inputs), gain)


def weight_shapes(layers: dict[str, LayerSpec]) -> dict[str, tuple[int, ...]]:
    """The shape of each stored array, by torch's name for it."""
    shapes = {}
    for name, (kind, shape, _) in layers.items():
        shapes[name if kind == "table" else f"{name}.weight"] = shape
        if kind not in ("table", "projection"):
            shapes[f"{name}.bias"] = shape[:1]
        if kind == "batch_norm":
            shapes[f"{name}.running_mean"] = shapes[f"{name}.running_var"] = shape
            shapes[f"{name}.num_batches_tracked"] = ()
    return shapes


class Ops(Protocol):
    """What differs between NumPy and torch."""

    def maps(self, planes: Array) -> Array:
        """From (n, rows, columns, planes) to a convolution's input."""

    def layer(self, name: str, values: Array) -> Array: ...

    def table(self, name: str) -> Array: ...

    def rows(self, matrix: Array, indices: Array) -> Array: ...

    def activate(self, kind: Literal["relu", "elu"], values: Array) -> Array:
        """May overwrite `values`."""

    def dropout(self, values: Array, share: float) -> Array: ...

    def by_state(self, logits: Array, owners: Array, places: Array, states: int) -> Array:
        """From (m,) to (states, most moves), padded with minus infinity."""


class NumpyOps:
    def __init__(self, layers: dict[str, LayerSpec], weights: dict[str, np.ndarray]) -> None:
        self._layers, self._weights = layers, weights

    def maps(self, planes: Array) -> Array:
        return np.moveaxis(planes.astype(np.float32), 3, 1)

    def layer(self, name: str, values: Array) -> Array:
        kind, weight = self._layers[name].kind, self._weights[f"{name}.weight"]
        bias = self._weights.get(f"{name}.bias", 0)
        if kind in ("dense", "projection"):
            return values @ weight.T + bias
        cells = np.moveaxis(values, 1, 3)
        if kind == "convolution":
            return np.moveaxis(_convolve(cells, weight, bias), 3, 1)
        mean, variance = (self._weights[f"{name}.running_{each}"] for each in ("mean", "var"))
        scale = weight / np.sqrt(variance + _NORM_EPSILON)
        return np.moveaxis((cells - mean) * scale + bias, 3, 1)

    def table(self, name: str) -> Array:
        return self._weights[name]

    def rows(self, matrix: Array, indices: Array) -> Array:
        return matrix[indices]

    def activate(self, kind: str, values: Array) -> Array:
        positive = np.maximum(values, 0)
        return positive if kind == "relu" else positive + np.expm1(np.minimum(values, 0))

    def dropout(self, values: Array, share: float) -> Array:
        return values

    def by_state(self, logits: Array, owners: Array, places: Array, states: int) -> Array:
        scores = np.full((states, places.max() + 1), -np.inf, np.float32)
        scores[owners, places] = logits
        return scores


def _convolve(cells: np.ndarray, kernels: np.ndarray, bias: Array) -> np.ndarray:
    (count, rows, columns, channels), reach = cells.shape, kernels.shape[-1] // 2
    padded = np.pad(cells, [(0, 0), (reach, reach), (reach, reach), (0, 0)])
    total = np.tile(bias, (count * rows * columns, 1))
    for down, right in np.ndindex(kernels.shape[2:]):
        window = padded[:, down : down + rows, right : right + columns].reshape(-1, channels)
        total += window @ kernels[:, :, down, right].T.copy()
    return total.reshape(count, rows, columns, -1)
