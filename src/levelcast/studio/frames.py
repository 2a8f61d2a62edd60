"""Boards for the page to draw, each with its legal moves and the network's opinion of them."""

from typing import Any

import numpy as np

from levelcast.agents.agent import Agent
from levelcast.design.replay import frame_row, snapshot
from levelcast.games.capabilities import MoveCells
from levelcast.games.interface import Batch, Game
from levelcast.games.positions import positions_of
from levelcast.networks.policy import Policy
from levelcast.simulation.playthrough import Playthrough
from levelcast.simulation.series import attempt_seeds
from levelcast.studio.drafts import Draft

Frame = dict[str, Any]


def watch(
    draft: Draft, agent: Agent, policy: Policy | None, *, seed: int, attempt: int
) -> list[Frame]:
    """The attempt that `simulate` plays under this number."""
    game, level = draft
    play = Playthrough(game, level, agent, *attempt_seeds(level, np.array([attempt]), seed))
    frames = []
    for _, (code,) in play.turns():
        frame = frame_of(game, play.batch, policy)
        cells = next(move["cells"] for move in frame["legal"] if move["code"] == code)
        frames.append(frame | {"move": {"code": int(code), "cells": cells}})
    return [*frames, frame_of(game, play.batch, policy) | {"ending": str(play.endings()[0])}]


def frame_of(game: Game, batch: Batch, policy: Policy | None) -> Frame:
    frame = snapshot(game, batch)
    return frame_row(frame) | {"ending": frame.ending, "legal": _legal_moves(game, batch, policy)}


def _legal_moves(game: Game, batch: Batch, policy: Policy | None) -> list[dict[str, Any]]:
    moves = game.legal_moves(batch)
    if not len(moves.codes):
        return []
    cells = chances = [None] * len(moves.codes)
    if isinstance(game, MoveCells):
        cells = game.move_cells(batch, moves).reshape(-1, 2, 2).tolist()
    if policy is not None:
        logits = policy.logits(positions_of(game, batch, moves)).astype(float)
        chances = np.exp(logits - np.logaddexp.reduce(logits)).tolist()
    return [
        {"code": code, "cells": ends, "probability": chance}
        for code, ends, chance in zip(moves.codes.tolist(), cells, chances, strict=True)
    ]
