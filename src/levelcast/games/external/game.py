"""An external engine behind the `Game` interface. Only a change of state costs a round trip."""

import base64
import contextlib
import itertools
import shutil
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.core.files import MOST_LEVEL_BYTES, read_bytes, read_text
from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.capabilities import Findings, MoveFeature
from levelcast.games.external import protocol
from levelcast.games.external.protocol import Connection, EngineLevel, Event, FaultError, State
from levelcast.games.interface import (
    WAIT,
    Counter,
    Ending,
    Game,
    Layer,
    Moves,
    Observation,
    Outcome,
    moves_allowed,
)
from levelcast.games.own import EngineDefinition

ATTEMPTS_AT_ONCE = 1024  # so that the timeout and the longest answer suit any batch
_ENDINGS = {ending.name.lower(): ending.value for ending in Ending}
_SEEDS_NAMED = 3
_EVENTS_TOLD = 60
_PHRASES = {"step": "move {}", "copy": "a copy with seed {}", "add_moves": "{} extra moves"}


@dataclass(eq=False)
class EngineBatch:
    """Attempts that live in the engine, with its last answer about each."""

    level: EngineLevel
    run: int  # which of the engine's processes holds them
    numbers: range
    events: list[Event]
    states: list[State]


def connect(name: str, definition: EngineDefinition) -> Game:
    """Start the engine. It is ended when the game is dropped, or when Python exits."""
    engine = Engine(name, definition)
    hello = engine.hello
    mixins = [_MIXINS[ability] for ability in sorted(hello.capabilities)]
    mixins += [_MoveFeatures] if hello.move_features else []
    mixins += [_LevelFeatures] if hello.level_features else []
    # Capabilities are found by `isinstance`, so the class must lack what the engine lacks.
    game: Game = type("EngineGame", (*mixins, EngineGame), {})(name, engine)
    return game


class EngineGame:
    def __init__(self, name: str, engine: "Engine") -> None:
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
        events = [Event(None, "reset", seed, moves_allowed(level)) for seed in seeds.tolist()]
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
        boards = _as_bytes(state.board for state in batch.states).reshape(shape)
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


# The capabilities that an engine may announce.


class _Searchable(EngineGame):
    def copy(self, batch: EngineBatch, rows: np.ndarray, seeds: Seeds) -> EngineBatch:
        sources = [batch.events[row] for row in rows.tolist()]
        events = [
            Event(last, "copy", seed, last.moves_left)
            for last, seed in zip(sources, seeds.tolist(), strict=True)
        ]
        return self.engine.new_batch(batch.level, events, batch, rows.tolist())

    def playout(self, batch: EngineBatch) -> int:
        seeds, played = np.empty(len(batch.events), np.uint64), 0
        for row, event in enumerate(batch.events):
            while event.action != "copy" and event.before is not None:
                event = event.before
            seeds[row] = event.value  # the attempt's latest seed
        while len((moves := self.legal_moves(batch)).codes):
            seeds = derive(seeds, 1)
            self.step(batch, moves.pick(uniform(seeds)))
            played += int(np.count_nonzero(moves.counts))
        return played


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
    most_moves = protocol.MOST_MOVES

    def with_move_limit(self, level: EngineLevel, limit: int) -> EngineLevel:
        return replace(level, move_limit=int(limit))


class _GoalProgress(EngineGame):
    def goals_left(self, batch: EngineBatch) -> np.ndarray:
        return np.array([state.goals_left for state in batch.states], float)


class _MoveCells(EngineGame):
    def move_cells(self, batch: EngineBatch, moves: Moves) -> np.ndarray:
        cells = _as_bytes(state.cells for state in batch.states).reshape(-1, 4)
        return cells[_places(self.legal_moves(batch), moves)]


class _MoveFeatures(EngineGame):
    def __init__(self, name: str, engine: "Engine") -> None:
        super().__init__(name, engine)
        announced = engine.hello.move_features
        self.move_features = tuple(MoveFeature(**spec.model_dump()) for spec in announced)

    def describe_moves(self, batch: EngineBatch, moves: Moves) -> np.ndarray:
        features = _as_bytes(state.features for state in batch.states)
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


def _as_bytes(lists: Iterable[list[int]]) -> np.ndarray:
    """The lists end to end, as uint8."""
    return np.frombuffer(bytearray().join(map(bytes, lists)), np.uint8)


class _LevelFeatures(EngineGame):
    def level_features(self, level: EngineLevel) -> dict[str, float]:
        return dict(zip(self.engine.hello.level_features, level.facts.features, strict=True))


class _Checkable(EngineGame):
    def check(self, level: EngineLevel) -> Findings:
        return Findings(list(level.facts.errors), list(level.facts.warnings))


_MIXINS: dict[protocol.Ability, type[EngineGame]] = {
    "check": _Checkable,
    "copy": _Searchable,
    "extra_moves": _ExtraMoves,
    "goals_left": _GoalProgress,
    "move_cells": _MoveCells,
    "move_limit": _MoveLimit,
}


# The engine's process, and the errors that its faults become.


class EngineError(LevelcastError):
    """The engine failed, rather than the user's file."""


class Engine:
    """An engine that threads can share, and that starts afresh after a fault."""

    def __init__(self, name: str, definition: EngineDefinition) -> None:
        self._name, self._timeout, self._folder = name, definition.timeout, Path.cwd()
        program, *arguments = definition.command
        found = shutil.which(program)
        self._command = [str(Path(found).absolute()) if found else program, *arguments]
        self._lock = threading.RLock()
        self._connection: Connection | None = None
        self._run = self._next_number = 0
        # The garbage collector only notes these, since it may run in the middle of a request.
        self._dropped: deque[tuple[int, range]] = deque()
        self._first_hello: protocol.Hello | None = None
        with self._connected(None) as connection:
            self.hello = connection.hello

    def describe(self, path: Path, text: str) -> protocol.LevelFacts:
        with self._connected(path) as connection:
            try:
                return connection.describe(path.stem, text)
            except protocol.RefusalError as refusal:
                reason = protocol.quoted(refusal.reason)
        problem = f"the engine of {self._name} refuses it: {reason}"
        raise LevelcastError(problem, file=path, remedy="Fix the level")

    def new_batch(
        self, level: EngineLevel, events: list[Event], source: EngineBatch | None, rows: list[int]
    ) -> EngineBatch:
        """Start attempts, or copy those at `rows` of `source`."""
        with self._lock:
            with self._connected(level.path, level) as connection:
                self._free_dropped(connection)
            numbers = range(self._next_number, self._next_number + len(events))
            self._next_number = numbers.stop
            batch = EngineBatch(level, self._run, numbers, events, [])
            if source is None:
                batch.states = self._play(batch, numbers, events, [])
            else:
                self._play(source, numbers, events, [source.numbers[row] for row in rows])
                batch.states = [source.states[row] for row in rows]
            weakref.finalize(batch, self._dropped.append, (batch.run, numbers))
            return batch

    def advance(self, batch: EngineBatch, events: dict[int, Event]) -> None:
        """Make an event happen to the attempt in each of these rows."""
        numbers = [batch.numbers[row] for row in events]
        with self._lock:
            states = self._play(batch, numbers, list(events.values()), [])
        for (row, event), state in zip(events.items(), states, strict=True):
            batch.events[row], batch.states[row] = event, state

    def close(self) -> None:
        """End the process. A later request starts another."""
        with self._lock:
            if self._connection:
                self._connection.process.close()
            self._connection, self._run = None, self._run + 1

    def _play(
        self, batch: EngineBatch, numbers: Sequence[int], events: list[Event], sources: list[int]
    ) -> list[State]:
        level, states = batch.level, []
        if batch.run != self._run:
            raise EngineError(
                f"the engine of {self._name} was restarted while these attempts were in play",
                file=level.path,
                remedy="Try again",
            )
        for start in range(0, len(events), ATTEMPTS_AT_ONCE):
            part = slice(start, start + ATTEMPTS_AT_ONCE)
            with self._connected(level.path, level, events[part]) as connection:
                states += connection.play(level, numbers[part], events[part], sources[part])
        return states

    def _free_dropped(self, connection: Connection) -> None:
        dropped = [self._dropped.popleft() for _ in range(len(self._dropped))]
        numbers = [number for run, held in dropped if run == self._run for number in held]
        for start in range(0, len(numbers), ATTEMPTS_AT_ONCE):
            connection.free(numbers[start : start + ATTEMPTS_AT_ONCE])

    @contextmanager
    def _connected(
        self, file: Path | None, level: EngineLevel | None = None, events: Sequence[Event] = ()
    ) -> Iterator[Connection]:
        """The running engine. Any fault ends it, and becomes one error for the user."""
        with self._lock:
            try:
                yield self._connection or self._start()
            except FaultError as fault:
                problem = [f"the engine of {self._name} {fault.problem}"]
                log = self._abandon()
                place = f"level {level.id}" if level else "" if file else f"games.{self._name}"
                if level and events:
                    failed: Event | None = events[fault.attempt or 0]
                    if fault.attempt is None and len(events) > 1:
                        failed = self._first_to_fail(level, events)
                    place += f", {_name_seeds([failed] if failed else events)}"
                    problem += [_history(failed) if failed else "No attempt was seen to fail alone"]
                problem += [f"It last wrote {log}"] * bool(log)
                text = ". ".join(sentence.removesuffix(".") for sentence in problem)
                raise EngineError(text, file=file, place=place, remedy=fault.remedy) from None
            except BaseException:  # such as Ctrl-C: an answer may still be on its way
                self._abandon()
                raise

    def _start(self) -> Connection:
        self._connection = self._launch()
        hello = self._connection.greet()
        self._first_hello = self._first_hello or hello
        if hello != self._first_hello:
            raise FaultError("has changed since it was first started", "Start levelcast again")
        return self._connection

    def _launch(self) -> Connection:
        return Connection(protocol.Process(self._command, self._folder, self._timeout))

    def _abandon(self) -> str:
        log = self._connection.process.kill() if self._connection else ""
        self.close()
        return log

    def _first_to_fail(self, level: EngineLevel, events: Sequence[Event]) -> Event | None:
        """Replay each attempt alone in a fresh process, and return the first event that fails.

        One by one, not by halves: that way a hang costs a single timeout more.
        """
        deadline, numbers, event = time.monotonic() + self._timeout, itertools.count(), None
        with contextlib.suppress(FaultError), contextlib.ExitStack() as stack:
            fresh = self._launch()
            stack.callback(fresh.process.kill)
            fresh.greet()
            for last in events:
                if time.monotonic() > deadline:
                    break
                number = next(numbers)
                for event in last.history():
                    source = number
                    if event.action == "copy":
                        number = next(numbers)
                    fresh.play(level, [number], [event], [source])
            return None
        return event


def _name_seeds(events: Sequence[Event]) -> str:
    seeds = list(dict.fromkeys(str(event.history()[0].value) for event in events))
    others = f" and {len(seeds) - _SEEDS_NAMED} more" * (len(seeds) > _SEEDS_NAMED)
    return f"seed{'s' * (len(seeds) > 1)} {', '.join(seeds[:_SEEDS_NAMED])}{others}"


def _history(event: Event) -> str:
    """The requests that lead to the fault."""
    later = [_PHRASES[past.action].format(past.value) for past in event.history()[1:]]
    skipped = [f"{len(later) - _EVENTS_TOLD} requests"] * (len(later) > _EVENTS_TOLD)
    return f"The attempt went: {', '.join(['reset', *skipped, *later[-_EVENTS_TOLD:]])}"
