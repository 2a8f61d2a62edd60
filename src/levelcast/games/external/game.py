"""An engine as a game that has just the capabilities which the engine announces."""

from dataclasses import replace

import numpy as np

from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.capabilities import Findings, MoveFeature
from levelcast.games.definitions import EngineDefinition
from levelcast.games.external.engine import Engine
from levelcast.games.external.essentials import EngineGame, as_bytes
from levelcast.games.external.messages import MOST_MOVES, Ability
from levelcast.games.external.records import EngineBatch, EngineLevel, Event
from levelcast.games.interface import WAIT, Game, Moves


def connect(name: str, definition: EngineDefinition) -> Game:
    """Start the engine. It is ended when the game is dropped, or when Python exits."""
    engine = Engine(name, definition)
    hello = engine.hello
    parts = [_PARTS[ability] for ability in sorted(hello.capabilities)]
    parts += [_MoveFeatures] if hello.move_features else []
    parts += [_LevelFeatures] if hello.level_features else []
    # Capabilities are found by `isinstance`, so the class must lack what the engine lacks.
    game: Game = type("EngineGame", (*parts, EngineGame), {})(name, engine)
    return game


class _Searchable(EngineGame):
    def copy(self, batch: EngineBatch, rows: np.ndarray, seeds: Seeds) -> EngineBatch:
        sources = [batch.events[row] for row in rows.tolist()]
        events = [
            Event(last, "copy", seed, last.moves_left)
            for last, seed in zip(sources, seeds.tolist(), strict=True)
        ]
        return self.engine.new_batch(batch.level, events, batch, rows.tolist())

    def playout(self, batch: EngineBatch) -> int:
        whims = np.array([_latest_seed(event) for event in batch.events], np.uint64)
        played = 0
        while len((moves := self.legal_moves(batch)).codes):
            whims, playing = derive(whims, 1), moves.counts > 0
            picks = moves.offsets[:-1] + (uniform(whims) * moves.counts).astype(np.int64)
            self.step(batch, np.where(playing, moves.codes[picks * playing], WAIT))
            played += int(playing.sum())
        return played


def _latest_seed(event: Event) -> int:
    while event.action != "copy" and event.before is not None:
        event = event.before
    return event.value


class _ExtraMoves(EngineGame):
    def add_moves(self, batch: EngineBatch, counts: np.ndarray) -> None:
        grants = enumerate(zip(batch.events, map(int, counts), strict=True))
        events = {
            row: Event(last, "add_moves", count, last.moves_left + count)
            for row, (last, count) in grants
            if count
        }
        self.engine.advance(batch, events)


class _MoveLimit(EngineGame):
    most_moves = MOST_MOVES

    def with_move_limit(self, level: EngineLevel, limit: int) -> EngineLevel:
        return replace(level, move_limit=int(limit))


class _GoalProgress(EngineGame):
    def goals_left(self, batch: EngineBatch) -> np.ndarray:
        return np.array([state.goals_left for state in batch.states], float)


class _MoveCells(EngineGame):
    def move_cells(self, batch: EngineBatch, moves: Moves) -> np.ndarray:
        cells = as_bytes(state.cells for state in batch.states).reshape(-1, 4)
        return cells[_places(self.legal_moves(batch), moves)]


class _MoveFeatures(EngineGame):
    def __init__(self, name: str, engine: Engine) -> None:
        super().__init__(name, engine)
        announced = engine.hello.move_features
        self.move_features = tuple(MoveFeature(**spec.model_dump()) for spec in announced)

    def describe_moves(self, batch: EngineBatch, moves: Moves) -> np.ndarray:
        features = as_bytes(state.features for state in batch.states)
        rows = features.reshape(-1, len(self.move_features))
        return rows[_places(self.legal_moves(batch), moves)]


def _places(legal: Moves, wanted: Moves) -> np.ndarray | slice:
    """Where each wanted move lies among the legal ones: a caller may ask about only some."""
    if np.array_equal(legal.offsets, wanted.offsets) and np.array_equal(legal.codes, wanted.codes):
        return slice(None)
    keys, sought = (moves.owners.astype(np.int64) << 32 | moves.codes for moves in (legal, wanted))
    if not np.isin(sought, keys).all():
        raise ValueError("only a legal move can be described")
    order = np.argsort(keys)
    return order[np.searchsorted(keys, sought, sorter=order)]


class _LevelFeatures(EngineGame):
    def level_features(self, level: EngineLevel) -> dict[str, float]:
        return dict(zip(self.engine.hello.level_features, level.facts.features, strict=True))


class _Checkable(EngineGame):
    def check(self, level: EngineLevel) -> Findings:
        return Findings(list(level.facts.errors), list(level.facts.warnings))


_PARTS: dict[Ability, type[EngineGame]] = {
    "check": _Checkable,
    "copy": _Searchable,
    "extra_moves": _ExtraMoves,
    "goals_left": _GoalProgress,
    "move_cells": _MoveCells,
    "move_limit": _MoveLimit,
}
