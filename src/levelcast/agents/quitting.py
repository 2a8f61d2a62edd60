"""The chance that a player restarts or gives up after a move, and its file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.core.formats import require_format
from levelcast.games.interface import Game
from levelcast.networks.vocabulary import move_features

QUITTING = "quitting.json"
QUITTING_FORMAT = 1

_MOVES_BANDS = (1, 2, 3, 5, 7, 11, 15, 23, 31)  # of the moves made before this one
_RETRAIN = "Train the network again"


@dataclass(frozen=True)
class Quitting:
    """A logistic regression on one-hot inputs. `weights` has an entry for each of their values."""

    sizes: tuple[int, ...]
    weights: np.ndarray
    intercept: float

    def chances(self, features: np.ndarray, made: np.ndarray) -> np.ndarray:
        """features: of the moves played, (n, features). made: the moves before each, (n,)."""
        log_odds = self.intercept + self.weights[active_inputs(self.sizes, features, made)].sum(1)
        return np.exp(-np.logaddexp(0, -log_odds))


class _QuittingFile(Model):
    format: int
    intercept: float | None  # none where players do not give up
    weights: dict[str, list[float]]


def input_sizes(game: Game) -> dict[str, int]:
    sizes = {feature.name: feature.size for feature in move_features(game)}
    return sizes | {"moves made": len(_MOVES_BANDS) + 1}


def active_inputs(sizes: tuple[int, ...], features: np.ndarray, made: np.ndarray) -> np.ndarray:
    """Where each row's one-hot inputs are one, (n, len(sizes))."""
    values = np.column_stack([features, np.searchsorted(_MOVES_BANDS, made, side="right")])
    return values + np.cumsum([0, *sizes[:-1]])


def write_quitting(folder: Path, game: Game, model: Quitting | None) -> None:
    """`model` is None for players who do not give up."""
    stored = _QuittingFile(format=QUITTING_FORMAT, intercept=None, weights={})
    if model is not None:
        parts = np.split(model.weights, np.cumsum(model.sizes[:-1]))
        weights = {name: part.tolist() for name, part in zip(input_sizes(game), parts, strict=True)}
        stored = _QuittingFile(format=QUITTING_FORMAT, intercept=model.intercept, weights=weights)
    write_json(folder / QUITTING, stored.model_dump())


def read_quitting(folder: Path, game: Game) -> Quitting | None:
    file = folder / QUITTING
    if not file.is_file():
        raise LevelcastError(
            "is missing, and an agent with gives_up needs it", file=file, remedy=_RETRAIN
        )
    document = read_json(file)
    require_format(document.get("format"), QUITTING_FORMAT, file, remedy=_RETRAIN)
    stored, sizes = validate(_QuittingFile, document, file=file), input_sizes(game)
    if stored.intercept is None:
        return None
    if {name: len(weights) for name, weights in stored.weights.items()} != sizes:
        raise LevelcastError(
            "was fitted on other move features than the game has",
            file=file,
            place="weights",
            remedy=f"{_RETRAIN} on this game",
        )
    weights = np.concatenate([stored.weights[name] for name in sizes])
    return Quitting(tuple(sizes.values()), weights, stored.intercept)
