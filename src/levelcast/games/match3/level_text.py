"""Writing our YAML level format. Whatever is at its default is left out."""

import functools
import textwrap
from collections.abc import Callable, Iterator

from levelcast.core.formats import LEVEL_FORMAT
from levelcast.games.match3.elements import BOOSTERS, CANNONS, Goal
from levelcast.games.match3.level import DEFAULT_FUSE, Cell, Match3Level, Mixers, with_top_spawners
from levelcast.games.match3.notation import write_grid, write_piece, write_place
from levelcast.games.match3.overlays import OVERLAYS, mark_of


def level_text(level: Match3Level) -> str:
    return "\n".join([*_settings(level), *_drawings(level), *_links(level)]) + "\n"


def _settings(level: Match3Level) -> Iterator[str]:
    yield from (f"format: {LEVEL_FORMAT}", "game: match3")
    yield from (f"moves: {level.move_limit}", f"colours: {level.colours}", "goals:")
    jelly = sum(cell.jelly for _, cell in level.cells())
    for goal, amount in level.goals:
        yield f"  {goal.name.lower()}: {'all' if (goal, amount) == (Goal.JELLY, jelly) else amount}"
    yield f"stars: {list(level.stars)}"
    if level.supplies:
        yield "supply:"
    names = {kind: name for name, kind in CANNONS.items()}
    for supply in level.supplies:
        settings = {key: value for key, value in supply._asdict().items() if key != "kind"}
        yield f"  {names[supply.kind]}: {_inline(settings)}"
    if level.fuse != DEFAULT_FUSE:
        yield f"fuse: {level.fuse}"
    if level.mixers != Mixers():
        makes, amount, every = level.mixers
        yield f"mixers: {{makes: [{', '.join(makes)}], amount: {amount}, every: {every}}}"
    if level.boosters:
        counts = {name: level.boosters.count(kind) for name, kind in BOOSTERS.items()}
        yield f"boosters: {_inline(counts)}"


def _drawings(level: Match3Level) -> Iterator[str]:
    yield _drawing(level, "board", write_piece)
    board = [list(row) for row in level.board]
    for key, overlay in OVERLAYS.items():
        marked = any(overlay.write(cell) for _, cell in level.cells())
        if board != with_top_spawners(board) if key == "spawners" else marked:
            yield _drawing(level, key, functools.partial(mark_of, key))


def _links(level: Match3Level) -> Iterator[str]:
    if level.portals:
        yield "portals:"
        yield from (
            f"  {write_place(entry)}: {write_place(exit_)}" for entry, exit_ in level.portals
        )
    if level.conveyors:
        yield "conveyors:"
        yield from (f"  - {' '.join(map(write_place, loop))}" for loop in level.conveyors)


def _drawing(level: Match3Level, key: str, write: Callable[[Cell], str]) -> str:
    grid = write_grid(map(write, row) for row in level.board)
    return f"{key}: |\n{textwrap.indent(grid, '  ')}"


def _inline(numbers: dict[str, int]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in numbers.items() if value) + "}"
