"""Rush Hour and its level files, behind the `Game` interface."""

import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from levelcast.core.documents import Model, parse_yaml, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import MOST_LEVEL_BYTES, read_text
from levelcast.core.formats import LEVEL_FORMAT, require_level_format
from levelcast.core.seeds import Seeds, stable_hash
from levelcast.games.capabilities import Findings
from levelcast.games.interface import Counter, Ending, Layer, Moves, Observation, Outcome
from levelcast.games.rush_hour import features
from levelcast.games.rush_hour import graph as engine
from levelcast.games.rush_hour.board import (
    MOST_CARS,
    RED,
    RED_LETTER,
    SIDE,
    STOPS,
    Car,
    Walls,
    draw_board,
    parse_board,
    read_notation,
)
from levelcast.games.rush_hour.graph import Graph, graph_of
from levelcast.games.state_graph import DEAD

MOST_MOVES = 10_000
_WALL_LABEL = MOST_CARS  # which no car has, since a wall leaves room for one car fewer


@dataclass(frozen=True)
class Puzzle:
    id: str
    cars: tuple[Car, ...]
    move_limit: int
    walls: Walls = ()

    @property
    def version(self) -> str:
        layout = [car.cells(car.start) for car in self.cars]
        return f"{stable_hash(layout, self.move_limit, *self.walls):016x}"

    @property
    def graph(self) -> Graph:
        return graph_of(self.cars, self.walls)

    @property
    def optimal(self) -> int | None:
        """The fewest moves that win, whatever the limit; None if there is no way out."""
        distance = int(self.graph.distances[0])
        return None if distance == DEAD else distance


class _LevelFile(Model):
    format: int
    game: Literal["rush_hour"]
    moves: int = Field(ge=1, le=MOST_MOVES)
    board: str


def level_from_text(name: str, text: str) -> Puzzle:
    document = parse_yaml(text)
    require_level_format(document)
    level = validate(_LevelFile, document)
    cars, walls = parse_board(level.board)
    graph_of(cars, walls)  # refuses a level that is too large now, before any long work
    return Puzzle(name, cars, level.moves, walls)


def _level_from_notation(name: str, text: str) -> Puzzle:
    board, moves = read_notation(text)
    cars, walls = parse_board(board, RED_LETTER)
    fewest = Puzzle(name, cars, 1, walls).optimal or 1
    if moves is not None and not 1 <= moves <= MOST_MOVES:
        raise LevelcastError(f"found {moves}", place="moves", remedy=f"Give 1 to {MOST_MOVES:,}")
    return Puzzle(name, cars, moves or fewest, walls)


def level_text(level: Puzzle) -> str:
    starts = [car.start for car in level.cars]
    board = textwrap.indent(draw_board(level.cars, starts, level.walls), "  ")
    return (
        f"format: {LEVEL_FORMAT}\ngame: rush_hour\nmoves: {level.move_limit}\nboard: |\n{board}\n"
    )


class Attempts(NamedTuple):
    level: Puzzle
    graph: Graph
    records: np.ndarray  # of `engine.ATTEMPT`


class RushHour:
    name = "rush_hour"
    rules_version = 1
    level_suffixes: tuple[str, ...] = (".yaml", ".yml", ".txt")
    layers: tuple[Layer, ...] = (
        Layer("car", MOST_CARS + 1, interchangeable=True),
        Layer("kind", 4),  # empty or wall, horizontal, vertical, red
    )
    # Not the moves left: the limit follows from the solution, and the real players never saw one.
    counters: tuple[Counter, ...] = (Counter("moves_made"),)
    move_features = features.MOVE_FEATURES
    most_moves = MOST_MOVES
    search_limit = 10**9  # its levels are small enough to be searched whole
    level_text = staticmethod(level_text)
    parse_level = staticmethod(level_from_text)

    def load_level(self, path: Path) -> Puzzle:
        parse = _level_from_notation if path.suffix.lower() == ".txt" else level_from_text
        try:
            return parse(path.stem, read_text(path, MOST_LEVEL_BYTES))
        except LevelcastError as error:
            raise error.in_file(path) from None

    def with_move_limit(self, level: Puzzle, limit: int) -> Puzzle:
        return replace(level, move_limit=limit)

    def reset(self, level: Puzzle, seeds: Seeds) -> Attempts:
        records = np.zeros(len(seeds), engine.ATTEMPT)
        records["random"], records["limit"] = seeds, level.move_limit
        records["recent"] = records["moved_at"] = records["came_from"] = engine.NEVER
        return Attempts(level, level.graph, records)

    def legal_moves(self, batch: Attempts) -> Moves:
        _, graph, records = batch
        first, end = graph.first[records["state"]], graph.first[records["state"] + 1]
        counts = (end - first) * (records["made"] < records["limit"])
        offsets = np.concatenate([[0], np.cumsum(counts)])
        edges = np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], counts)
        return Moves(graph.codes[edges], offsets)

    def step(self, batch: Attempts, codes: np.ndarray) -> None:
        if codes.shape != batch.records.shape:
            raise ValueError(f"{len(codes)} moves for {len(batch.records)} attempts")
        row = engine.play(batch.graph, batch.records, codes)
        if row >= 0:
            raise ValueError(f"illegal move {codes[row]} in attempt {row}")

    def observe(self, batch: Attempts) -> Observation:
        graph = batch.graph
        cars = engine.paint_cars(graph, batch.records["state"].copy()).reshape(-1, SIDE, SIDE)
        for row, column in batch.level.walls:
            cars[:, row, column] = _WALL_LABEL
        kinds = np.zeros(MOST_CARS + 1, np.uint8)
        kinds[1 : len(graph.covers) + 1] = graph.vertical + 1
        kinds[RED + 1] = 3
        return Observation(
            {"car": cars, "kind": kinds[cars]}, {"moves_made": batch.records["made"].copy()}
        )

    def outcome(self, batch: Attempts) -> Outcome:
        _, graph, records = batch
        states = records["state"]
        ending = np.full(len(records), Ending.PLAYING, np.uint8)
        ending[graph.first[states] == graph.first[states + 1]] = Ending.NO_LEGAL_MOVE
        ending[records["made"] >= records["limit"]] = Ending.OUT_OF_MOVES
        ending[graph.distances[states] == 0] = Ending.WON
        return Outcome(ending, *np.zeros((2, len(records)), np.int64))

    def copy(self, batch: Attempts, rows: np.ndarray, seeds: Seeds) -> Attempts:
        records = batch.records.take(rows)
        records["random"] = seeds
        return Attempts(batch.level, batch.graph, records)

    def playout(self, batch: Attempts) -> int:
        return engine.play_out(batch.graph, batch.records)

    def goals_left(self, batch: Attempts) -> np.ndarray:
        return features.work_left(batch.graph, batch.records["state"].copy())

    def add_moves(self, batch: Attempts, counts: np.ndarray) -> None:
        batch.records["limit"] += counts

    def move_cells(self, batch: Attempts, moves: Moves) -> np.ndarray:
        corners = np.array(
            [[car.cells(stop)[0] for stop in range(STOPS)] for car in batch.level.cars], np.uint8
        )
        cars, stops = np.divmod(moves.codes, STOPS)
        here = batch.graph.stops[batch.records["state"][moves.owners], cars]
        return np.hstack([corners[cars, here], corners[cars, stops]])

    def describe_moves(self, batch: Attempts, moves: Moves) -> np.ndarray:
        return features.describe_moves(batch.graph, batch.records, moves.codes, moves.offsets)

    def level_features(self, level: Puzzle) -> dict[str, float]:
        return features.level_features(level.graph, level.move_limit)

    def check(self, level: Puzzle) -> Findings:
        if level.optimal is None:
            return Findings(errors=["The red car can never reach the exit. Move a car or a wall."])
        if level.move_limit < level.optimal:
            problem = f"The shortest solution takes {level.optimal} moves"
            return Findings(errors=[f"{problem}, but the limit is {level.move_limit}. Raise it."])
        return Findings()

    def draw(self, batch: Attempts, row: int) -> str:
        stops = batch.graph.stops[batch.records["state"][row]].tolist()
        return draw_board(batch.level.cars, stops, batch.level.walls)

    def import_study(self, source: Path, target: Path) -> None:
        # Imported here, so that playing does not wait for pandas.
        from levelcast.games.rush_hour.importer import import_study

        import_study(source, target)
