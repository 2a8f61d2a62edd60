"""A game's searched levels. Each is searched once, and its graph checked against real play."""

import functools
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from levelcast.core.files import atomic
from levelcast.core.seeds import derive, stable_hash, uniform
from levelcast.games.interface import WAIT, Ending, Game, Level
from levelcast.games.outlook import NOWHERE, blank_memories, remember_all
from levelcast.games.state_graph import Graph, search
from levelcast.games.states import OWN_SEED, Probe, probe, sight_of

_MOST_BYTES = 2**29  # of the graphs that a process keeps
_TRIALS = 8  # of each path, and twice as many of random play
_RANDOM_MOVES = 40


@dataclass(frozen=True)
class Searched:
    probe: Probe
    graph: Graph

    @functools.cached_property
    def _by_key(self) -> np.ndarray:
        return np.argsort(self.graph.keys)

    def states_of(self, keys: np.ndarray) -> np.ndarray:
        known = self.graph.keys
        nearest = self._by_key.take(np.searchsorted(known, keys, sorter=self._by_key), mode="clip")
        return np.where(known[nearest] == keys, nearest, NOWHERE)


class Searches:
    """With a `folder`, processes share them."""

    def __init__(self, rules: Game) -> None:
        self.folder: Path | None = None
        self._rules, self._bytes = rules, 0
        self._kept: dict[tuple[str, int | None], Searched] = {}
        self._keeping, self._searching = threading.Lock(), [threading.Lock() for _ in range(64)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Searches, (self._rules,)

    def of(self, level: Level) -> Searched:
        key = level.version, level.move_limit
        with self._searching[hash(key) % len(self._searching)]:
            if not (found := self._kept.get(key)):
                found = self._load_or_search(level, f"{stable_hash(*key):016x}.npz")
                with self._keeping:
                    self._kept[key] = found
                    self._bytes += sum(array.nbytes for array in found.graph)
                    while self._bytes > _MOST_BYTES and len(self._kept) > 1:
                        oldest = self._kept.pop(next(iter(self._kept)))
                        self._bytes -= sum(array.nbytes for array in oldest.graph)
            return found

    def _load_or_search(self, level: Level, name: str) -> Searched:
        if self.folder and (self.folder / name).exists():
            with np.load(self.folder / name) as stored:
                facts = (stored[field].tolist() for field in Probe._fields)
                return Searched(Probe._make(facts), Graph._make(map(stored.get, Graph._fields)))
        found = _search(self._rules, level)
        if self.folder and len(found.graph.codes):
            with atomic(self.folder / name) as draft:
                arrays: dict[str, Any] = found.probe._asdict() | found.graph._asdict()
                np.savez(draft, **arrays)
        return found


def _search(game: Game, level: Level) -> Searched:
    first = probe(game, level)
    found = Searched(first, search(game, level, first))
    if first.has_luck or _holds(game, level, found):
        return found
    # The rules may read the count of moves, as a fuse does. If not, the probe missed some luck.
    timed = first._replace(clocks=[], is_timed=True)
    if _holds(game, level, again := Searched(timed, search(game, level, timed))):
        return again
    return replace(found, probe=first._replace(has_luck=True))


def _holds(game: Game, level: Level, searched: Searched) -> bool:
    """Whether attempts on other seeds go as the graph says: by its paths, and then at random."""
    graph = searched.graph
    ends = [np.argmax(graph.distances == 0), np.argmax(graph.endings > Ending.WON), -1]
    paths = [*_paths_to(graph, ends), [], []]
    steps = max(_RANDOM_MOVES, *map(len, paths))
    planned = np.array([[*path, *[WAIT] * (steps - len(path))] for path in paths], np.int32)
    seeds = derive(OWN_SEED, np.arange(len(paths) * _TRIALS) + 2**32)
    batch, memories = game.reset(level, seeds), blank_memories(len(seeds), 0)
    for step in range(steps + 1):
        moves, sight = game.legal_moves(batch), sight_of(game, batch, searched.probe.clocks)
        known = memories["state"] != NOWHERE
        states, has_ended = memories["state"][known], moves.counts == 0
        differs = sight.keys()[known] != graph.keys[states]
        if (differs | (~has_ended[known] & (moves.counts[known] != graph.choices[states]))).any():
            return False
        if step == steps or not (known & ~has_ended).any():
            break
        codes = planned[:, step].repeat(_TRIALS)
        codes = np.where(
            (codes == WAIT) | has_ended, moves.pick(uniform(derive(seeds, step))), codes
        )
        try:
            game.step(batch, codes.astype(np.int32))
        except ValueError:
            return False
        remember_all(graph, memories, codes)
    return True


def _paths_to(graph: Graph, ends: list[Any]) -> list[list[int]]:
    """The moves by which the search first reached each of these states."""
    # States are numbered as they are found, so each is the highest yet at the edge that found it.
    found_by = np.searchsorted(np.maximum.accumulate(graph.targets), np.arange(len(graph.keys)))
    paths = []
    for state in np.arange(len(graph.keys))[ends]:
        paths.append(path := list[int]())
        while state:
            path.insert(0, graph.codes[found_by[state]])
            state = np.searchsorted(graph.first, found_by[state], side="right") - 1
    return paths
