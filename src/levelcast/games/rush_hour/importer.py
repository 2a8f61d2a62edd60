"""The Ma lab's study of real players, rewritten as levels, attempts and moves."""

import csv
import io
import string
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, natural_order, read_text, write_csv, write_text
from levelcast.core.seeds import stable_hash
from levelcast.games.interface import CELL_COLUMNS
from levelcast.games.rush_hour.board import RED_LABEL, SIDE, STOPS, Car, draw_board, parse_board
from levelcast.games.rush_hour.game import Puzzle, level_text

SPARE_MOVES = 5
_EXPORT_AGAIN = "Export the study again"
_ATTEMPT_COLUMNS = ["attempt", "player", "level", "won", "moves_used", "censored"]
_FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=60)]


class _SourceCar(Model):
    id: str
    position: int = Field(ge=0, lt=SIDE * SIDE)
    length: Literal[2, 3]
    orientation: Literal["horizontal", "vertical"]
    player: bool


class _SourceLevel(Model):
    optimal: int
    cars: list[_SourceCar]


class _SourceAttempt(Model):
    player: str = Field(min_length=1)
    seq: int
    level: str
    outcome: Literal["win", "restart", "surrender", "unsolved", "log_ends"]
    n_moves: int
    moves: str


@dataclass(frozen=True)
class _Imported:
    level: Puzzle
    codes: dict[str, int]  # by the source's name for the move, such as "r@16"


def import_study(source: Path, target: Path) -> None:
    """Convert `levels.json` and `attempts.csv` in `source`. Nothing is written if any is faulty.

    `target` receives `levels/`, `attempts.csv` and `moves.parquet`.
    """
    levels = _read_levels(source / "levels.json")
    log = source / "attempts.csv"
    attempts, moves = {}, []
    rows = sorted(_read_attempts(log), key=lambda at: (natural_order(at[1].player), at[1].seq))
    for place, row in rows:
        player = f"p{stable_hash('player', row.player):016x}"  # these files are outputs too
        name = f"{player}-{row.seq}"
        try:
            if row.level not in levels:
                raise ValueError(f"levels.json has no level {row.level!r}")
            if name in attempts:
                raise ValueError(f"this player has seq {row.seq} twice")
            cells = _replay(levels[row.level], row)
        except ValueError as error:
            raise _fault(str(error), log, place) from None
        if cells:
            won = row.outcome == "win" and len(cells) <= levels[row.level].level.move_limit
            censored = row.outcome == "log_ends"
            attempts[name] = (name, player, row.level, won, len(cells), censored)
            moves += [(name, step, *move) for step, move in enumerate(cells)]

    with atomic(target / "levels") as folder:
        folder.mkdir()
        for name, imported in levels.items():
            write_text(folder / f"{name}.yaml", level_text(imported.level))
    with atomic(target / "moves.parquet") as draft:
        pd.DataFrame(moves, columns=["attempt", "step", *CELL_COLUMNS]).to_parquet(draft)
    table = pd.DataFrame(list(attempts.values()), columns=_ATTEMPT_COLUMNS)
    write_csv(table, target / "attempts.csv")


def _read_levels(path: Path) -> dict[str, _Imported]:
    levels = {}
    for name, level in validate(dict[_FileName, _SourceLevel], read_json(path), file=path).items():
        try:
            levels[name] = _convert(name, level)
        except LevelcastError as error:
            raise _fault(error.problem, path, f"level {name}") from None
    return levels


def _convert(name: str, source: _SourceLevel) -> _Imported:
    letters = (letter for letter in string.ascii_uppercase if letter != RED_LABEL)
    cars: dict[str, Car] = {}
    taken: set[tuple[int, int]] = set()
    for entry in sorted(source.cars, key=lambda entry: entry.position):
        row, column = divmod(entry.position, SIDE)
        vertical = entry.orientation == "vertical"
        lane, start = (column, row) if vertical else (row, column)
        car = Car(RED_LABEL if entry.player else next(letters), vertical, lane, entry.length, start)
        if entry.id in cars or start not in car.stops or taken.intersection(car.cells(start)):
            raise LevelcastError(f"car {entry.id!r} is repeated, off the board or on another car")
        cars[entry.id] = car
        taken.update(car.cells(start))
    board = draw_board(list(cars.values()), [car.start for car in cars.values()])
    level = Puzzle(name, parse_board(board)[0], source.optimal + SPARE_MOVES)
    if level.optimal != source.optimal:
        raise LevelcastError(
            f"optimal is {source.optimal}, but the solver finds {level.optimal or 'no way out'}"
        )
    codes = {}
    for car_id, car in cars.items():
        for stop in car.stops:
            row, column = car.cells(stop)[0]
            codes[f"{car_id}@{row * SIDE + column}"] = level.cars.index(car) * STOPS + stop
    return _Imported(level, codes)


def _read_attempts(path: Path) -> Iterator[tuple[str, _SourceAttempt]]:
    rows = csv.DictReader(io.StringIO(read_text(path), newline=""))
    columns = list(_SourceAttempt.model_fields)
    try:
        if missing := [column for column in columns if column not in (rows.fieldnames or ())]:
            raise LevelcastError(f"there is no column {missing[0]!r}", remedy=_EXPORT_AGAIN)
        for row in rows:
            fields = {column: row[column] for column in columns}
            yield f"line {rows.line_num}", validate(_SourceAttempt, fields)
    except csv.Error as error:
        raise _fault(f"not valid CSV ({error})", path, f"line {rows.line_num}") from None
    except LevelcastError as error:
        place = f"line {rows.line_num} {error.place}".strip()
        raise LevelcastError(error.problem, file=path, place=place, remedy=error.remedy) from None


def _replay(imported: _Imported, row: _SourceAttempt) -> list[tuple[int, int, int, int]]:
    """Each move's cells. Raises `ValueError` where the row disagrees with the rules."""
    graph, state, cells = imported.level.graph, 0, []
    for number, move in enumerate(row.moves.split(), 1):
        code, first = imported.codes.get(move, -1), graph.first[state]
        matches = np.flatnonzero(graph.codes[first : graph.first[state + 1]] == code)
        if not len(matches):
            raise ValueError(f"move {number} ({move}) is illegal")
        index, stop = divmod(code, STOPS)
        car = imported.level.cars[index]
        cells.append((*car.cells(int(graph.stops[state, index]))[0], *car.cells(stop)[0]))
        state = graph.targets[first + matches[0]]
    if len(cells) != row.n_moves:
        raise ValueError(f"n_moves is {row.n_moves}, but there are {len(cells)} moves")
    if (graph.distances[state] == 0) != (row.outcome == "win"):
        raise ValueError(f"the moves do not end as the outcome {row.outcome!r} says")
    return cells


def _fault(problem: str, file: Path, place: str) -> LevelcastError:
    return LevelcastError(problem, file=file, place=place, remedy=_EXPORT_AGAIN)
