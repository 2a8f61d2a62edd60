"""A sample of a study's tables that takes seconds to check, however large they are."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from levelcast.games.interface import Game
from levelcast.telemetry.attempts import COLUMNS
from levelcast.telemetry.examination import Logs, find_tables
from levelcast.telemetry.layout import TableLayout
from levelcast.telemetry.moves import key_columns
from levelcast.telemetry.rows import Rows
from levelcast.telemetry.sources import join_rows, read_chunks, table_parts

MOST_ATTEMPTS, MOST_MOVES = 300_000, 200_000

_FEWEST_PARTS, _MOST_PARTS = 8, 300
_NEED_EVERY_ATTEMPT = ("impossible_levels", "orphan_moves", "unplayed_levels", "few_attempts")
_NEED_WHOLE_ATTEMPTS = (
    "missing_steps",
    "unreplayable_moves",
    "truncated_attempts",
    "wrong_outcomes",
)


def sampled_logs(game: Game, raw: Path, layout: TableLayout) -> Logs:
    """Tables that are small enough are read whole."""
    attempts_path, moves_path = find_tables(raw, layout)
    parts, whole = _beginnings(attempts_path, COLUMNS, layout, MOST_ATTEMPTS)
    attempts = join_rows(attempts_path, [chunk for part in parts for chunk in part])
    untold = [] if whole else [*_NEED_EVERY_ATTEMPT, "few_moves"]
    if moves_path is None:
        return Logs(raw, [attempts], None, tuple(untold))

    parts, whole = _beginnings(moves_path, key_columns(game), layout, MOST_MOVES)
    moves = [join_rows(part[0].path, part) for part in parts if part]
    if not whole:
        untold.append("few_moves")
        if all(map(_is_grouped, moves)):
            moves = list(map(_inner_attempts, moves))
        else:
            untold += _NEED_WHOLE_ATTEMPTS
    return Logs(raw, [attempts], moves, tuple(untold))


def _beginnings(
    path: Path, known: Collection[str], layout: TableLayout, most: int
) -> tuple[list[list[Rows]], bool]:
    """The first rows of parts from all over a table, in order, and whether that is all of it."""
    files, taken, whole, left = table_parts(path), {}, True, most
    for done, number in enumerate(_spread(len(files))[:_MOST_PARTS]):
        if not left:
            break
        share = min(left, max(left // (len(files) - done), most // _FEWEST_PARTS))
        taken[number], ended = _beginning(files[number], known, layout, share)
        whole &= ended
        left -= sum(map(len, taken[number]))
    return [taken[number] for number in sorted(taken)], whole and len(taken) == len(files)


def _beginning(
    file: Path, known: Collection[str], layout: TableLayout, most: int
) -> tuple[list[Rows], bool]:
    taken: list[Rows] = []
    for chunk in read_chunks(file, known, layout):
        if len(chunk) > most:
            return [*taken, chunk.take(np.arange(most))], False
        taken.append(chunk)
        most -= len(chunk)
    return taken, True


def _spread(count: int) -> list[int]:
    """The first, the middle, the quarters and so on: the same days in any table of daily parts."""
    return sorted(range(count), key=lambda number: f"{number:032b}"[::-1])


def _is_grouped(moves: Rows) -> bool:
    """Whether each attempt's moves lie together, so that a piece of a file holds whole ones."""
    ids = moves.ids("attempt")
    runs = int(np.count_nonzero(ids[1:] != ids[:-1])) + 1
    return runs == len(set(ids)) and runs <= len(ids) / 2


def _inner_attempts(moves: Rows) -> Rows:
    """Without the first attempt and the last, whose other moves may lie beyond the sample."""
    ids = moves.ids("attempt")
    return moves.take(np.flatnonzero((ids != ids[0]) & (ids != ids[-1])))
