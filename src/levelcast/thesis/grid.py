"""The settings under which an architecture is trained, and what one training gives."""

import itertools
from dataclasses import dataclass
from typing import Any

from levelcast.thesis.params import SearchParams
from levelcast.training.params import NetworkParams


@dataclass(frozen=True)
class Training:
    """accuracy: top1, random and moves, by part. It is empty if the training diverged."""

    settings: dict[str, Any]
    seed: int
    accuracy: dict[str, dict[str, float]]
    curves: list[dict[str, float]]
    train_moves: int
    seconds: float


def grid_points(network: NetworkParams, search: SearchParams) -> list[dict[str, float]]:
    axes: dict[str, Any] = {"learning_rate": search.learning_rate, "batch": search.batch}
    if network.head == "dense":
        axes["dropout"] = search.dropout
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def configured(network: NetworkParams, settings: dict[str, Any], epochs: int) -> NetworkParams:
    """Neither the clock nor a rising loss stops it early, so all get the same training."""
    budget = {"max_epochs": epochs, "patience": epochs, "max_minutes": None}
    return NetworkParams.model_validate(network.model_dump() | settings | budget)
