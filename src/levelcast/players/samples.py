"""Examples of moves for several groups of players, equally many for each to train on."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from levelcast.telemetry.examples import PARTS, attempts_of, draw_rows, write_sample
from levelcast.telemetry.params import MovesPerLevel
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_arrow

FEWEST_MOVES = {"train": 100, "validation": 1, "test": 1}

Rows = dict[str, dict[str, np.ndarray]]
"""By part and level, the rows of the level's moves."""


def draw_samples(
    tables: Path,
    split: Split,
    groups: Mapping[str, Collection[str]],
    caps: MovesPerLevel,
    seed: int,
) -> dict[str, Rows]:
    """For each group of players. An attempt is in the same part whichever group draws it."""
    samples: dict[str, Rows] = {name: {part: {} for part in PARTS} for name in groups}
    levels = [*split.train, *split.held_out]
    for level, wanted in attempts_of(tables, groups.values(), levels):
        if (path := _moves_file(tables, level)).exists():
            drawn = draw_rows(read_arrow(path), level, split, wanted, caps, seed)
            for sample, parts in zip(samples.values(), drawn, strict=True):
                for part, rows in parts.items():
                    sample[part][level] = rows
    return samples


def count_moves(sample: Rows, part: str) -> int:
    return sum(map(len, sample[part].values()))


def shortage(sample: Rows, whose: str) -> str | None:
    """What the sample lacks for a network to be trained and measured, if anything."""
    for part, fewest in FEWEST_MOVES.items():
        if (count := count_moves(sample, part)) < fewest:
            return (
                f"The {part} set has {count} logged moves by {whose}, and a network needs at "
                f"least {fewest}. Supply the moves of more of their attempts"
            )
    return None


def equalised(samples: Mapping[str, Rows]) -> dict[str, Rows]:
    """Each with as many training moves as the smallest. Its fullest levels give up the rest."""
    total = min(count_moves(sample, "train") for sample in samples.values())
    return {name: each | {"train": _cut(each["train"], total)} for name, each in samples.items()}


def write_samples(tables: Path, samples: Mapping[str, Rows], target: Path) -> None:
    """`target/<group>` is a folder for `read_examples`."""
    files: dict[str, dict[Path, np.ndarray]] = {}
    for name, sample in samples.items():
        for part, levels in sample.items():
            (target / name / part).mkdir(parents=True, exist_ok=True)
            for level, rows in levels.items():
                files.setdefault(level, {})[target / name / part / f"{level}.parquet"] = rows
    for level, own in files.items():
        table = read_arrow(_moves_file(tables, level))
        for path, rows in own.items():
            write_sample(table, rows, path)


def _moves_file(tables: Path, level: str) -> Path:
    return tables / "moves" / f"{level}.parquet"


def _cut(levels: Mapping[str, np.ndarray], total: int) -> dict[str, np.ndarray]:
    """The levels take turns to keep a move, until `total` are kept."""
    sizes = [len(rows) for rows in levels.values()]
    turns = np.concatenate([np.arange(size) for size in sizes])
    keepers = np.repeat(np.arange(len(sizes)), sizes)[np.argsort(turns, kind="stable")[:total]]
    kept = zip(levels.items(), np.bincount(keepers, minlength=len(sizes)), strict=True)
    return {level: rows[:count] for (level, rows), count in kept if count}
