"""Attempts that a designer is playing on the server's engine."""

import threading
import uuid
from collections import OrderedDict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Batch, Ending
from levelcast.networks.policy import Policy
from levelcast.simulation.series import attempt_seeds
from levelcast.studio.drafts import Draft
from levelcast.studio.errors import NotFoundError
from levelcast.studio.frames import frame_of
from levelcast.studio.shelf import inside
from levelcast.telemetry.params import RECORDINGS
from levelcast.telemetry.recordings import logged_move, write_recording

MOST_PLAYS = 32


@dataclass
class _Play:
    draft: Draft
    seed: int  # of its luck
    batch: Batch
    policy: Policy | None
    moves: list[pa.Table] = field(default_factory=list)


class Plays:
    """When there are too many, the one left alone the longest is forgotten."""

    def __init__(self, study: Path) -> None:
        self._study = study
        self._plays: OrderedDict[str, _Play] = OrderedDict()
        self._lock = threading.Lock()

    def start(self, draft: Draft, policy: Policy | None, seed: int | None) -> dict[str, Any]:
        key = uuid.uuid4()
        seed = key.time_low if seed is None else seed
        luck, _ = attempt_seeds(draft.level, np.arange(1), seed)
        play = _Play(draft, int(luck[0]), draft.game.reset(draft.level, luck), policy)
        with self._lock:
            self._plays[key.hex] = play
            if len(self._plays) > MOST_PLAYS:
                self._plays.popitem(last=False)
            return self._report(key.hex, play)

    def move(self, key: str, code: int) -> dict[str, Any]:
        with self._lock:
            if (play := self._plays.get(key)) is None:
                raise NotFoundError("this attempt is over", remedy="Start another")
            self._plays.move_to_end(key)
            game = play.draft.game
            if code not in game.legal_moves(play.batch).codes:
                raise LevelcastError(
                    f"move {code} is not legal", place="code", remedy="Choose one of `legal`"
                )
            play.moves.append(logged_move(game, play.batch, code))
            game.step(play.batch, np.array([code], np.int32))
            return self._report(key, play)

    def _report(self, key: str, play: _Play) -> dict[str, Any]:
        game, level = play.draft
        outcome, recorded = game.outcome(play.batch), None
        if outcome.ending[0] != Ending.PLAYING:
            del self._plays[key]
            if play.moves:
                recorded = f"{RECORDINGS}/studio-{key}"
                folder = inside(self._study / recorded, self._study)
                write_recording(folder, level, outcome, play.moves, seed=play.seed)
        frame = frame_of(game, play.batch, play.policy)
        return {"id": key, "frame": frame, "moves": len(play.moves), "recorded": recorded}
