"""One attempt at a level, recorded board by board."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from levelcast.agents.baselines import Agent
from levelcast.agents.simulation import Playthrough, attempt_seeds
from levelcast.core.progress import progress
from levelcast.games.capabilities import Drawable, GoalProgress, MoveCells, require
from levelcast.games.interface import Batch, Ending, Game, Level, cell_name


@dataclass
class Frame:
    """A board, and the move that was made from it, if any."""

    words: list[list[str]]
    layers: dict[str, np.ndarray]
    counters: dict[str, int]
    score: int
    shuffles: int
    goals_left: float | None
    ending: str
    code: int | None = None
    cells: tuple[tuple[int, int], ...] = ()


@progress("Playing")
def record(game: Game, level: Level, agent: Agent | None, seed: int, attempt: int) -> list[Frame]:
    """The attempt that `simulate` plays under this number; without an agent, its first board."""
    game_seeds, agent_seeds = attempt_seeds(level.id, np.array([attempt]), seed)
    if agent is None:
        return [snapshot(game, game.reset(level, game_seeds))]
    play, frames = Playthrough(game, level, agent, game_seeds, agent_seeds), []
    for moves, codes in play.turns():
        frame = snapshot(game, play.batch)
        frame.code = int(codes[0])
        if isinstance(game, MoveCells):
            ends = game.move_cells(play.batch, moves)[moves.codes == frame.code][0].tolist()
            frame.cells = ((ends[0], ends[1]), (ends[2], ends[3]))
        frames.append(frame)
    return [*frames, replace(snapshot(game, play.batch), ending=str(play.endings()[0]))]


def frame_row(frame: Frame) -> dict[str, Any]:
    cells = [cell_name(*cell) for cell in frame.cells]
    move: Any = None if frame.code is None else {"code": frame.code, "cells": cells}
    return {
        "board": frame.words,
        "layers": {name: layer.tolist() for name, layer in frame.layers.items()},
        "counters": frame.counters,
        "score": frame.score,
        "shuffles": frame.shuffles,
        "goals_left": frame.goals_left,
        "move": move,
    }


def snapshot(game: Game, batch: Batch) -> Frame:
    drawing = require(game, Drawable, "drawing a board").draw(batch, 0)
    seen, outcome = game.observe(batch), game.outcome(batch)
    return Frame(
        words=[line.split() for line in drawing.splitlines()],
        layers={name: layer[0] for name, layer in seen.layers.items()},
        counters={name: int(counter[0]) for name, counter in seen.counters.items()},
        score=int(outcome.score[0]),
        shuffles=int(outcome.shuffles[0]),
        goals_left=float(game.goals_left(batch)[0]) if isinstance(game, GoalProgress) else None,
        ending=Ending(outcome.ending[0]).name.lower(),
    )
