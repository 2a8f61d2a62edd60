"""Between the engine's records and the named layers and counters that others see."""

import numpy as np

from levelcast.games.interface import Counter, Layer, Observation
from levelcast.games.match3.elements import COLOURS, Goal, Kind
from levelcast.games.match3.engine.state import (
    COLOUR_BIT,
    COLOUR_NUMBER,
    TRAITS,
    board_view,
)
from levelcast.games.match3.level import Match3Level

LAYERS = (
    Layer("colour", len(COLOURS) + 1, interchangeable=True),
    Layer("kind", len(Kind)),
    Layer("layers", 6),
    Layer("jelly", 3),
    Layer("wanted", 2, logged=False),  # of a colour that an order still needs
)
COUNTERS = (
    Counter("moves_left"),
    *(Counter(f"{goal.name.lower()}_needed", is_goal=True) for goal in Goal),
)

_FIELDS = {"kind": "kind", "layers": "count", "jelly": "jelly"}
_COLOUR_GOALS = slice(Goal.BLUE, Goal.YELLOW + 1)


def observe(states: np.ndarray, level: Match3Level) -> Observation:
    colour = board_view(states, "colour", level.shape).copy()
    layers = {"colour": COLOUR_NUMBER.take(colour)}
    for name, field in _FIELDS.items():
        layer = board_view(states, field, level.shape).copy()
        if layer.any():
            layers[name] = layer
    wanted = (states["needed"][:, _COLOUR_GOALS] > 0) @ COLOUR_BIT[1:]
    if wanted.any():
        layers["wanted"] = (colour & wanted[:, None, None] != 0).view(np.uint8)
    counters = {"moves_left": states["moves_left"].astype(np.int32)}
    for goal, _ in level.goals:
        counters[f"{goal.name.lower()}_needed"] = states["needed"][:, goal].copy()
    return Observation(layers, counters)


def overwrite(states: np.ndarray, level: Match3Level, stored: Observation) -> None:
    """Put stored states into records that hold the level."""
    board_view(states, "colour", level.shape)[:] = COLOUR_BIT.take(stored.layers.get("colour", 0))
    holes = board_view(states[:1], "kind", level.shape) == Kind.HOLE
    for name, field in _FIELDS.items():
        board_view(states, field, level.shape)[:] = stored.layers.get(name, 0)
    # The level, not the log, says where the cells are.
    board_view(states, "kind", level.shape)[:, holes.any(axis=0)] = Kind.HOLE
    board_view(states, "colour", level.shape)[:, holes.any(axis=0)] = 0
    kinds = board_view(states, "kind", level.shape)
    board_view(states, "traits", level.shape)[:] = TRAITS.take(kinds)
    # A move was made from each state, so at least one was left.
    states["moves_left"] = np.maximum(1, stored.counters.get("moves_left", 0))
    for goal, _ in level.goals:
        states["needed"][:, goal] = stored.counters.get(f"{goal.name.lower()}_needed", 0)
