"""A network on disk: its weights, and a description of it and of the inputs that it learnt."""

from itertools import zip_longest
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import MIB, MOST_WEIGHT_BYTES, read_bytes, write_json
from levelcast.core.formats import NETWORK_FORMAT, require_format
from levelcast.games.capabilities import MoveCells
from levelcast.games.interface import Game
from levelcast.games.look_ahead import with_features
from levelcast.networks.params import COMPILED, ArchitectureParams
from levelcast.networks.states import move_features

DESCRIPTION = "network.json"
WEIGHTS = "weights.safetensors"

_RETRAIN = "Train the network again"


class Input(Model):
    name: str
    size: int | None = None
    interchangeable: bool = False
    is_goal: bool = False


class Description(Model):
    format: int
    game: str
    move_cells: bool
    layers: list[Input]
    counters: list[Input]
    move_features: list[Input]
    shape: ArchitectureParams


def describe(game: Game, params: ArchitectureParams) -> Description:
    return Description(
        format=NETWORK_FORMAT,
        game=game.name,
        move_cells=isinstance(game, MoveCells),
        layers=[
            Input(name=layer.name, size=layer.size, interchangeable=layer.interchangeable)
            for layer in game.layers
        ],
        counters=[Input(name=counter.name, is_goal=counter.is_goal) for counter in game.counters],
        move_features=[Input(name=each.name, size=each.size) for each in move_features(game)],
        shape=ArchitectureParams(**params.model_dump(include=set(ArchitectureParams.model_fields))),
    )


def write_network(
    folder: Path, game: Game, params: ArchitectureParams, weights: dict[str, np.ndarray]
) -> None:
    """Writes `Network.weights()` into a draft folder, which the caller moves into place."""
    description = describe(game, params).model_dump(exclude={"shape": params.idle_keys})
    write_json(folder / DESCRIPTION, description)
    (folder / WEIGHTS).write_bytes(safetensors.save(weights))


def as_learnt(folder: Path, game: Game) -> Game:
    """The game with only the move features that the stored network learnt."""
    return with_features(game, [each.name for each in _read_description(folder).move_features])


def is_convolutional(folder: Path) -> bool:
    """Such a network's logits vary in their last bits with the size of the batch."""
    has_shape = (folder / DESCRIPTION).is_file()  # a planner has none
    return has_shape and _read_description(folder).shape.architecture not in COMPILED


def _read_description(folder: Path) -> Description:
    document = read_json(file := folder / DESCRIPTION)
    require_format(document.get("format"), NETWORK_FORMAT, file, remedy=_RETRAIN)
    return validate(Description, document, file=file)


def read_architecture(folder: Path, game: Game) -> ArchitectureParams:
    """The stored network's shape, provided that it learnt the inputs that `game` gives."""
    file, stored = folder / DESCRIPTION, _read_description(folder)
    wanted = describe(game, stored.shape)
    for key in ("game", "move_cells", "layers", "counters", "move_features"):
        learnt, given = getattr(stored, key), getattr(wanted, key)
        if learnt != given:
            if isinstance(learnt, list):
                pair = next(pair for pair in zip_longest(learnt, given) if pair[0] != pair[1])
                learnt, given = (each and each.model_dump(exclude_defaults=True) for each in pair)
            problem = f"the network learnt {learnt!r} where the game has {given!r}"
            raise LevelcastError(problem, file=file, place=key, remedy=f"{_RETRAIN} on this game")
    _require_plausible(stored.shape, folder)
    return stored.shape


def _require_plausible(shape: ArchitectureParams, folder: Path) -> None:
    """Torch builds a network before its weights are read: a few digits could ask for gigabytes."""
    layers, weights = shape.depth + shape.residual_blocks, folder / WEIGHTS
    stored_bytes = weights.stat().st_size if weights.is_file() else 0
    if layers * shape.filters**2 > stored_bytes + MIB:
        problem = f"is far larger than {WEIGHTS}"
        raise LevelcastError(problem, file=folder / DESCRIPTION, place="shape", remedy=_RETRAIN)


def read_weights(folder: Path, shapes: dict[str, tuple[int, ...]]) -> dict[str, np.ndarray]:
    file = folder / WEIGHTS
    try:
        weights = safetensors.load(read_bytes(file, MOST_WEIGHT_BYTES, remedy=_RETRAIN))
    except (SafetensorError, KeyError) as error:  # KeyError: a type that NumPy lacks
        raise LevelcastError(f"cannot be read ({error})", file=file, remedy=_RETRAIN) from None
    if {name: weight.shape for name, weight in weights.items()} != shapes:
        problem = f"the weights do not fit {DESCRIPTION}"
        raise LevelcastError(problem, file=file, remedy=_RETRAIN)
    if not all(np.isfinite(weight).all() for weight in weights.values()):
        raise LevelcastError("some weights are not finite", file=file, remedy=_RETRAIN)
    return weights
