"""A larger sample of the players' moves on chosen levels."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path

from levelcast.games.interface import Game, Level
from levelcast.telemetry.examples import PARTS, draw_rows, read_examples, write_sample
from levelcast.telemetry.params import MovesPerLevel
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_arrow
from levelcast.training.fit import Examples

MoreExamples = Callable[[Mapping[str, int], Path], Examples]
"""Given levels, each with how many times its usual sample is wanted, and an empty folder."""


def players_moves(
    game: Game, levels: Mapping[str, Level], tables: Path, usual: MovesPerLevel, seed: int
) -> MoreExamples:
    """Every part grows by the same factor, so no attempt leaves the part that it was in."""

    def sample(wanted: Mapping[str, int], folder: Path) -> Examples:
        for part in PARTS:
            (folder / part).mkdir()
        split = Split(list(wanted), [])
        for level, times in wanted.items():
            if (path := tables / "moves" / f"{level}.parquet").exists():
                table = read_arrow(path)
                caps = MovesPerLevel(**{part: times * cap for part, cap in usual})
                for part, rows in next(draw_rows(table, level, split, [None], caps, seed)).items():
                    write_sample(table, rows, folder / part / path.name)
        return functools.partial(read_examples, game, levels, folder)

    return sample
