"""Attempts that a designer plays or watches, as boards for the page to draw."""

import threading
import uuid
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from levelcast.agents.baselines import Agent
from levelcast.agents.imitation import ImitationAgent
from levelcast.agents.simulation import Playthrough, attempt_seeds
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import Seeds
from levelcast.design.replay import frame_row, snapshot
from levelcast.games.capabilities import MoveCells, MoveStages, Stars
from levelcast.games.interface import Batch, Ending, Game, positions_of
from levelcast.studio.guards import NotFoundError
from levelcast.studio.levels import Draft, inside
from levelcast.telemetry.params import RECORDINGS
from levelcast.telemetry.recordings import logged_move, write_recording

MOST_PLAYS = 32

Frame = dict[str, Any]


@dataclass
class _Play:
    draft: Draft
    seed: int
    batch: Batch
    imitator: ImitationAgent | None
    codes: list[int] = field(default_factory=list)
    moves: list[pa.Table] = field(default_factory=list)  # as they are recorded
    stages: list[Frame] = field(default_factory=list)  # of the last move
    recorded: str | None = None

    def step(self, code: int, *, staged: bool) -> None:
        game = self.draft.game
        _require_legal(game, self.batch, code)
        move = logged_move(game, self.batch, code)
        stages = _stages(game, self.batch, code) if staged else []
        game.step(self.batch, np.array([code], np.int32))
        self.codes.append(code)
        self.moves.append(move)
        self.stages = stages


class Plays:
    """When there are too many, the one left alone the longest is forgotten.

    One that has ended is kept too, since its last answer may be lost, or its recording fail.
    """

    def __init__(self, study: Path) -> None:
        self._study = study
        self._plays: OrderedDict[str, _Play] = OrderedDict()
        self._lock = threading.Lock()

    def start(
        self,
        draft: Draft,
        imitator: ImitationAgent | None,
        seed: int | None,
        codes: Sequence[int] = (),
    ) -> dict[str, Any]:
        """A new attempt or, with the `seed` and `codes` of its last report, a forgotten one."""
        key = uuid.uuid4()
        seed = key.time_low // 2 if seed is None else seed
        play = _Play(draft, seed, draft.game.reset(draft.level, _seeds(draft, seed)), imitator)
        for code in codes:
            play.step(code, staged=False)
        with self._lock:
            self._plays[key.hex] = play
            if len(self._plays) > MOST_PLAYS:
                self._plays.popitem(last=False)
            return self._report(key.hex, play)

    def move(self, key: str, code: int, after: int | None = None) -> dict[str, Any]:
        """A caller who has not seen exactly `after` moves is only told how the attempt stands."""
        with self._lock:
            play = self._find(key)
            if after in (None, len(play.codes)):
                play.step(code, staged=True)
            return self._report(key, play)

    def record(self, key: str) -> dict[str, Any]:
        """Try again to write the recording of an attempt that has ended."""
        with self._lock:
            return self._report(key, self._find(key))

    def _find(self, key: str) -> _Play:
        if key not in self._plays:
            raise NotFoundError("this attempt is forgotten", remedy="Start another")
        self._plays.move_to_end(key)
        return self._plays[key]

    def _report(self, key: str, play: _Play) -> dict[str, Any]:
        fault = None
        try:
            self._record_if_over(key, play)
        except LevelcastError as error:
            fault = str(error)
        except OSError as error:
            fault = f"{error.strerror or error}. Check the folder's permissions and the free space."
        return {
            "id": key,
            "seed": play.seed,
            "codes": list(play.codes),
            "moves": len(play.codes),
            "frame": frame_of(play.draft, play.batch, play.imitator),
            "stages": play.stages,
            "recorded": play.recorded,
            "not_recorded": fault,
        }

    def _record_if_over(self, key: str, play: _Play) -> None:
        game, level = play.draft
        outcome = game.outcome(play.batch)
        if outcome.ending[0] != Ending.PLAYING and play.moves and not play.recorded:
            name = f"{RECORDINGS}/studio-{key}"
            folder, (seed,) = inside(self._study / name, self._study), _seeds(play.draft, play.seed)
            write_recording(folder, level, outcome, play.moves, seed=int(seed))
            play.recorded = name


def watch(
    draft: Draft, agent: Agent, imitator: ImitationAgent | None, *, seed: int, attempt: int
) -> list[Frame]:
    """The attempt that `simulate` plays under this number."""
    game, level = draft
    play = Playthrough(game, level, agent, *attempt_seeds(level.id, np.array([attempt]), seed))
    frames = []
    for _, (code,) in play.turns():
        frame = frame_of(draft, play.batch, imitator)
        cells = next(move["cells"] for move in frame["legal"] if move["code"] == code)
        frames.append(frame | {"move": {"code": int(code), "cells": cells}})
    return [*frames, frame_of(draft, play.batch, imitator) | {"ending": str(play.endings()[0])}]


def replayed_stages(draft: Draft, codes: Sequence[int], *, seed: int, attempt: int) -> list[Frame]:
    """The stages of the last of the moves with which a watched attempt begins."""
    game = draft.game
    batch = game.reset(draft.level, _seeds(draft, seed, attempt))
    for code in codes[:-1]:
        _require_legal(game, batch, code)
        game.step(batch, np.array([code], np.int32))
    _require_legal(game, batch, codes[-1])
    return _stages(game, batch, codes[-1])


def frame_of(draft: Draft, batch: Batch, imitator: ImitationAgent | None) -> Frame:
    """A board with its legal moves, and the network's probability of each."""
    game, level = draft
    frame = snapshot(game, batch)
    return frame_row(frame) | {
        "ending": frame.ending,
        "legal": _legal_moves(game, batch, imitator),
        "goals": [it.name for it in game.counters if it.is_goal and it.name in frame.counters],
        "stars": game.stars(level) if isinstance(game, Stars) else None,
        "staged": isinstance(game, MoveStages),
    }


def _seeds(draft: Draft, seed: int, attempt: int = 0) -> Seeds:
    return attempt_seeds(draft.level.id, np.array([attempt]), seed)[0]


def _require_legal(game: Game, batch: Batch, code: int) -> None:
    if code not in game.legal_moves(batch).codes:
        remedy = "Choose one of `legal`"
        raise LevelcastError(f"move {code} is not legal", place="code", remedy=remedy)


def _stages(game: Game, batch: Batch, code: int) -> list[Frame]:
    return [
        frame_row(snapshot(game, stage.batch))
        | {"kind": stage.kind, "bonus": stage.bonus, "made": stage.made, "fired": stage.fired}
        | {"routes": list(map(vars, stage.routes)), "effects": list(map(vars, stage.effects))}
        for stage in (game.move_stages(batch, code) if isinstance(game, MoveStages) else [])
    ]


def _legal_moves(game: Game, batch: Batch, imitator: ImitationAgent | None) -> list[dict[str, Any]]:
    moves = game.legal_moves(batch)
    if not len(moves.codes):
        return []
    cells = probabilities = [None] * len(moves.codes)
    if isinstance(game, MoveCells):
        cells = game.move_cells(batch, moves).reshape(-1, 2, 2).tolist()
    if imitator is not None:
        logits = imitator.policy.logits(positions_of(imitator.game, batch, moves)).astype(float)
        logits /= imitator.temperature or 1
        probabilities = np.exp(logits - np.logaddexp.reduce(logits)).tolist()
    return [
        {"code": code, "cells": ends, "probability": probability}
        for code, ends, probability in zip(moves.codes.tolist(), cells, probabilities, strict=True)
    ]
