"""Sokoban behind the `Game` interface.

An attempt is lost as soon as a box is plainly stuck, where a player would undo or restart.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.core.files import MOST_LEVEL_BYTES, read_text
from levelcast.core.seeds import Seeds, derive, uniform
from levelcast.games.capabilities import Findings
from levelcast.games.interface import (
    LONGEST_ATTEMPT,
    Counter,
    Ending,
    Layer,
    Moves,
    Observation,
    Outcome,
    cell_name,
)
from levelcast.games.sokoban import rules
from levelcast.games.sokoban.level import Warehouse, draw, parse_board, read_collection
from levelcast.games.sokoban.rules import BOX, HOPELESS, PLAYER, PUSHES, Floor, floor_of


class Attempts(NamedTuple):
    level: Warehouse
    floor: Floor
    cells: np.ndarray  # uint8 (n, cells + 1)
    tallies: np.ndarray  # int32 (n, 2)
    seeds: Seeds  # for playouts: the game itself has no luck


class Sokoban:
    name = "sokoban"
    rules_version = 1
    level_suffixes: tuple[str, ...] = (".xsb", ".sok")
    layers: tuple[Layer, ...] = (
        Layer("ground", 3, logged=False),  # floor, goal, wall
        Layer("box", 2),
        Layer("reach", 2),  # where the player can walk to
    )
    counters: tuple[Counter, ...] = ()
    search_limit = 400_000
    imports_moves = False

    def load_level(self, path: Path) -> Warehouse:
        level, *others = self.load_collection(path).values()
        if others:
            problem = f"holds {len(others) + 1} levels, where one is wanted"
            remedy = "Write a file for each with `levelcast convert FILE --out FOLDER`"
            raise LevelcastError(problem, file=path, remedy=remedy)
        try:
            return level()
        except LevelcastError as error:
            raise error.in_file(path) from None

    def load_collection(self, path: Path) -> dict[str, Callable[[], Warehouse]]:
        if not (boards := read_collection(read_text(path, MOST_LEVEL_BYTES))):
            raise LevelcastError("holds no board", file=path, remedy="Draw one inside walls of #")
        names = [path.stem + f"-{n + 1}" * (len(boards) > 1) for n in range(len(boards))]
        return {
            name: functools.partial(parse_board, name, rows, line)
            for name, (line, rows) in zip(names, boards, strict=True)
        }

    def save_level(self, level: Warehouse, folder: Path) -> Path:
        file = folder / f"{level.id}.xsb"
        file.write_text("\n".join(draw(level, level.boxes, level.player)) + "\n")
        return file

    def reset(self, level: Warehouse, seeds: Seeds) -> Attempts:
        floor = floor_of(level)
        cells, tallies = (np.tile(row, (len(seeds), 1)) for row in (floor.start, floor.tally))
        return Attempts(level, floor, cells, tallies, seeds)

    def legal_moves(self, batch: Attempts) -> Moves:
        return Moves(*rules.legal_pushes(batch.floor, batch.cells, batch.tallies))

    def step(self, batch: Attempts, codes: np.ndarray) -> None:
        if len(codes) != len(batch.cells):
            raise ValueError(f"{len(codes)} moves for {len(batch.cells)} attempts")
        if (row := rules.push(batch.floor, batch.cells, batch.tallies, codes)) >= 0:
            raise ValueError(f"illegal move {codes[row]} in attempt {row}")

    def observe(self, batch: Attempts) -> Observation:
        floor, shape = batch.floor, batch.level.shape
        ground = np.full(shape, 2, np.uint8)
        ground[*floor.places.T] = floor.pushes[:-1] == 0
        box, reach = rules.boards(floor, batch.cells, *shape)
        return Observation(
            {"ground": np.broadcast_to(ground, box.shape), "box": box, "reach": reach}
        )

    def outcome(self, batch: Attempts) -> Outcome:
        ending = np.where(self.legal_moves(batch).counts, Ending.PLAYING, Ending.NO_LEGAL_MOVE)
        ending[batch.tallies[:, PUSHES] == 0] = Ending.WON
        return Outcome(ending.astype(np.uint8), *np.zeros((2, len(ending)), np.int64))

    def copy(self, batch: Attempts, rows: np.ndarray, seeds: Seeds) -> Attempts:
        cells, tallies = batch.cells.take(rows, axis=0), batch.tallies.take(rows, axis=0)
        return batch._replace(cells=cells, tallies=tallies, seeds=seeds)

    def playout(self, batch: Attempts) -> int:
        played = 0
        for step in range(LONGEST_ATTEMPT):
            if not len((moves := self.legal_moves(batch)).codes):
                break
            self.step(batch, moves.pick(uniform(derive(batch.seeds, step))))
            played += int(np.count_nonzero(moves.counts))
        return played

    def goals_left(self, batch: Attempts) -> np.ndarray:
        """The pushes to the nearest goals, as a share of twice those at the start."""
        return np.minimum(batch.tallies[:, PUSHES] / (2 * batch.floor.tally[PUSHES] + 2), 1)

    def move_cells(self, batch: Attempts, moves: Moves) -> np.ndarray:
        return batch.floor.ends.take(moves.codes, axis=0)

    def level_features(self, level: Warehouse) -> dict[str, float]:
        return {"boxes": len(level.boxes), "floor": len(level.floor)}

    def check(self, level: Warehouse) -> Findings:
        floor = floor_of(level)
        stuck = floor.places[((floor.start == BOX) & (floor.pushes == HOPELESS))[:-1]].tolist()
        return Findings(
            [f"The box at {cell_name(*at)} can reach no goal. Move it." for at in stuck]
        )

    def draw(self, batch: Attempts, row: int) -> str:
        level = batch.level
        boxes = frozenset(level.floor[cell] for cell in np.flatnonzero(batch.cells[row] == BOX))
        rows = draw(level, boxes, level.floor[batch.tallies[row, PLAYER]])
        return "\n".join(" ".join(marks.replace(" ", "-")) for marks in rows)

    def import_study(self, source: Path, target: Path) -> None:
        # Imported here, so that playing does not wait for pandas.
        from levelcast.games.sokoban.importer import import_study

        import_study(source, target)
