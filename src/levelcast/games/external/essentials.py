"""The `Game` interface over an engine. Only `reset` and `step` cost a round trip."""

import base64
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from levelcast.core.files import read_bytes, read_text
from levelcast.core.limits import MOST_LEVEL_BYTES
from levelcast.core.seeds import Seeds
from levelcast.games.external.engine import Engine
from levelcast.games.external.records import EngineBatch, EngineLevel, Event
from levelcast.games.interface import WAIT, Counter, Ending, Layer, Moves, Observation, Outcome

_ENDINGS = {ending.name.lower(): ending.value for ending in Ending}


def as_bytes(lists: Iterable[list[int]]) -> np.ndarray:
    """The lists end to end, as uint8."""
    return np.frombuffer(bytearray().join(map(bytes, lists)), np.uint8)


class EngineGame:
    def __init__(self, name: str, engine: Engine) -> None:
        self.name, self.engine = name, engine
        hello = engine.hello
        self.rules_version = hello.rules_version
        self.level_suffixes: tuple[str, ...] = hello.level_suffixes
        self.layers = tuple(Layer(**layer.model_dump()) for layer in hello.layers)
        self.counters = tuple(Counter(**counter.model_dump()) for counter in hello.counters)

    def load_level(self, path: Path) -> EngineLevel:
        if self.engine.hello.binary_levels:
            text = base64.b64encode(read_bytes(path, MOST_LEVEL_BYTES)).decode()
        else:
            text = read_text(path, MOST_LEVEL_BYTES).replace("\r\n", "\n").replace("\r", "\n")
        facts = self.engine.describe(path, text)
        return EngineLevel(path, text, facts, facts.move_limit)

    def reset(self, level: EngineLevel, seeds: Seeds) -> EngineBatch:
        events = [Event(None, "reset", seed, level.move_limit) for seed in seeds.tolist()]
        return self.engine.new_batch(level, events, None, [])

    def legal_moves(self, batch: EngineBatch) -> Moves:
        legal = [state.legal for state in batch.states]
        offsets = np.cumsum([0, *map(len, legal)], dtype=np.int64)
        return Moves(np.fromiter(chain.from_iterable(legal), np.int32, offsets[-1]), offsets)

    def step(self, batch: EngineBatch, codes: np.ndarray) -> None:
        events = {}
        for row, (code, last) in enumerate(zip(codes.tolist(), batch.events, strict=True)):
            if code == WAIT:
                continue
            if code not in batch.states[row].legal:
                raise ValueError(f"move {code} is not legal in attempt {row}")
            events[row] = Event(last, "step", code, last.moves_left - 1)
        self.engine.advance(batch, events)

    def observe(self, batch: EngineBatch) -> Observation:
        facts, count = batch.level.facts, len(batch.states)
        shape = (count, len(self.layers), facts.rows, facts.columns)
        boards = as_bytes(state.board for state in batch.states).reshape(shape)
        counts = np.array([state.counters for state in batch.states], np.int32)
        counts = counts.reshape(count, len(self.counters))
        return Observation(
            {layer.name: boards[:, index].copy() for index, layer in enumerate(self.layers)},
            {counter.name: counts[:, index].copy() for index, counter in enumerate(self.counters)},
        )

    def outcome(self, batch: EngineBatch) -> Outcome:
        return Outcome(
            np.array([_ENDINGS[state.status] for state in batch.states], np.uint8),
            np.array([state.score for state in batch.states], np.int64),
            np.array([state.shuffles for state in batch.states], np.int64),
        )
