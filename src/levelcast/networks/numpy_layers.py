"""Torch's layers in NumPy, for play alone. Maps are float32 (n, rows, columns, channels)."""

import numpy as np

Shapes = dict[str, tuple[int, ...]]
Weights = dict[str, np.ndarray]

_EPSILON = 1e-5  # of torch's batch norm


def layer_shapes(name: str, *weight: int) -> Shapes:
    return {f"{name}.weight": weight, f"{name}.bias": weight[:1]}


def norm_shapes(name: str, channels: int) -> Shapes:
    parts = ("weight", "bias", "running_mean", "running_var")
    return {f"{name}.{part}": (channels,) for part in parts} | {f"{name}.num_batches_tracked": ()}


def convolve(weights: Weights, name: str, maps: np.ndarray) -> np.ndarray:
    kernels = weights[f"{name}.weight"]
    (count, rows, columns, channels), reach = maps.shape, kernels.shape[-1] // 2
    padded = np.pad(maps, [(0, 0), (reach, reach), (reach, reach), (0, 0)])
    total = np.tile(weights[f"{name}.bias"], (count * rows * columns, 1))
    for down, right in np.ndindex(kernels.shape[2:]):
        window = padded[:, down : down + rows, right : right + columns].reshape(-1, channels)
        total += window @ kernels[:, :, down, right].T.copy()
    return total.reshape(count, rows, columns, -1)


def dense(weights: Weights, name: str, values: np.ndarray) -> np.ndarray:
    return values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def normalise(weights: Weights, name: str, maps: np.ndarray) -> np.ndarray:
    """Changes nothing in a network without batch norm."""
    if f"{name}.running_var" not in weights:
        return maps
    scale = weights[f"{name}.weight"] / np.sqrt(weights[f"{name}.running_var"] + _EPSILON)
    return (maps - weights[f"{name}.running_mean"]) * scale + weights[f"{name}.bias"]


def relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0)


def elu(values: np.ndarray) -> np.ndarray:
    return relu(values) + np.expm1(np.minimum(values, 0))
