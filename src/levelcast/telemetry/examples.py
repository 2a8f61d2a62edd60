"""The moves that a network learns from and is judged on: a sample of each level's."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, natural_order
from levelcast.core.seeds import generator, stable_hash
from levelcast.games.interface import Game, Level, Moves, Observation, Positions, positions_of
from levelcast.telemetry.database import among, database, parquet
from levelcast.telemetry.params import MovesPerLevel, SplitParams
from levelcast.telemetry.replay import ILLEGAL, has_states, turns
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_arrow, write_arrow

PARTS = ("train", "validation", "test", "unseen")

_PRIOR_WINS = 2  # keeps one lucky win from making a player the best


def write_examples(
    tables: Path,
    split: Split,
    players: Literal["all", "best"],
    params: SplitParams,
    seed: int,
    target: Path,
) -> None:
    """Samples each level's moves, up to `params.moves_per_level`.

    Args:
        tables: The folder that `ingest_telemetry` wrote.
        split: Its held-out levels make up the part `unseen`, and the rest the other `PARTS`.
        target: Gets `<part>/<level>.parquet`.
    """
    levels = [*split.train, *split.held_out]
    with atomic(target) as draft:
        for part in PARTS:
            (draft / part).mkdir(parents=True)
        groups: Iterable[tuple[str, Sequence[set[str] | None]]] = ((it, [None]) for it in levels)
        if players == "best":
            groups = attempts_of(tables, [best_players(tables, split.train)], levels)
        for level, wanted in groups:
            path = tables / "moves" / f"{level}.parquet"
            if not path.exists():
                continue
            table = read_arrow(path)
            (drawn,) = draw_rows(table, level, split, wanted, params.moves_per_level, seed)
            for part, rows in drawn.items():
                write_sample(table, rows, draft / part / path.name)
        for part in MovesPerLevel.model_fields:
            if not any((draft / part).iterdir()):
                raise LevelcastError(
                    f"the training levels have no moves by {players} players for the {part} part",
                    file=tables / "moves",
                    remedy="Supply the moves of more attempts, or train no network on them",
                )


def best_players(tables: Path, levels: Sequence[str]) -> set[str]:
    """The quarter of players who need the fewest attempts for a win, given the levels they met."""
    path = tables / "attempts.parquet"
    with database(1) as db:
        # Rounded, so that the order of a sum does not break a tie.
        ranked = db.column(f"""
            WITH counted AS (FROM {parquet(path)} WHERE counted AND {among("level", levels)}),
            rates AS (SELECT level, sum(passes) / sum(attempts) AS rate FROM counted GROUP BY 1)
            SELECT player FROM counted JOIN rates USING (level) WHERE player <> '' GROUP BY 1
            ORDER BY round((sum(passes) + {_PRIOR_WINS})
                / (sum(if(attempts > 0, attempts * rate, 0)) + {_PRIOR_WINS}), 9) DESC, player""")
    if not ranked:
        remedy = "Add a player column to the raw attempts, or train on `players: all`"
        problem = "names no players, so the best cannot be found"
        raise LevelcastError(problem, file=path, remedy=remedy)
    return set(ranked[: math.ceil(len(ranked) / 4)])


def attempts_of(
    tables: Path, groups: Iterable[Collection[str]], levels: Sequence[str]
) -> Iterator[tuple[str, list[set[str]]]]:
    """Each played level, with the ids of the attempts there by each group of players."""
    members = [set(group) for group in groups]
    with database(1) as db:
        wanted = db.table_of(enumerate(levels), place="INTEGER", level="VARCHAR")
        attempts = f"{parquet(tables / 'attempts.parquet')} JOIN {wanted} USING (level)"
        query = f"SELECT place, player, attempt FROM {attempts} ORDER BY place"
        for place, table in db.groups(query, "place"):
            pairs = list(zip(*table.to_pydict().values(), strict=True))
            ids = [{attempt for player, attempt in pairs if player in own} for own in members]
            yield levels[place], ids


def draw_rows(
    table: pa.Table,
    level: str,
    split: Split,
    groups: Iterable[set[str] | None],
    caps: MovesPerLevel,
    seed: int,
) -> Iterator[dict[str, np.ndarray]]:
    """For each group of attempts (None is all), each part's rows of a level's moves, shuffled."""
    attempt_index, ids = pd.factorize(table["attempt"].to_pandas())
    attempts = list(ids)
    quotas = caps.model_dump() if level in split.train else {"unseen": caps.test}
    parts = _parts_of(attempts, list(quotas.values()), seed)
    for wanted in groups:
        eligible = np.array([wanted is None or attempt in wanted for attempt in attempts])
        drawn = {}
        for number, (part, quota) in enumerate(quotas.items()):
            rows = np.flatnonzero((eligible & (parts == number))[attempt_index])
            if len(rows):
                shuffled = generator(seed, "examples", level, part).permutation(rows)
                drawn[part] = shuffled[:quota].copy()  # a view would keep all the rows in memory
        yield drawn


def _parts_of(attempts: list[str], quotas: list[int], seed: int) -> np.ndarray:
    """Each attempt's part, from its id alone, with odds in proportion to the quotas."""
    draws = np.array([stable_hash(seed, "part", attempt) / 2**64 for attempt in attempts])
    return np.searchsorted(np.cumsum(quotas)[:-1] / sum(quotas), draws)


def write_sample(table: pa.Table, rows: np.ndarray, target: Path) -> None:
    """The `rows`, with the rest of their attempts where those are needed for a replay."""
    needed = is_example = np.zeros(len(table), bool)
    is_example[rows] = True
    if not has_states(table):
        attempt_index, _ = pd.factorize(table["attempt"].to_pandas())
        needed = np.isin(attempt_index, attempt_index[rows])
    write_arrow(table.append_column("is_example", pa.array(is_example)).filter(needed), target)


def read_examples(
    game: Game, levels: Mapping[str, Level], target: Path, part: str
) -> Iterator[tuple[Positions, np.ndarray]]:
    """Reads one of the `PARTS` that `write_examples` wrote in `target`.

    Yields:
        For each level, its n states, and the index (n,) of each one's chosen legal move.
    """
    for positions, chosen, _ in read_with_attempts(game, levels, target, part):
        yield positions, chosen


def read_with_attempts(
    game: Game, levels: Mapping[str, Level], target: Path, part: str
) -> Iterator[tuple[Positions, np.ndarray, pa.ChunkedArray]]:
    """As `read_examples`, and the attempt that each state is from."""
    paths = (target / part).glob("*.parquet")  # DVC drops an empty folder, or it holds a .keep
    for path in sorted(paths, key=lambda path: natural_order(path.stem)):
        table = read_arrow(path)
        is_example = table["is_example"].to_numpy()
        positions, chosen, rows = [], [], []
        for turn in turns(game, levels[path.stem], table):
            if (turn.chosen == ILLEGAL).any():
                raise LevelcastError(
                    "holds moves that are no longer legal",
                    file=path,
                    remedy="The level or the rules have changed: run the workflow again",
                )
            kept = is_example[turn.rows]
            if kept.any():
                everything = positions_of(game, turn.batch, turn.moves)
                positions.append(select_positions(everything, turn.members[kept]))
                chosen.append(turn.chosen[kept])
                rows.append(turn.rows[kept])
        attempts = table["attempt"].take(np.concatenate(rows))
        yield join_positions(positions), np.concatenate(chosen), attempts


def select_positions(positions: Positions, states: np.ndarray) -> Positions:
    """Some of the states. `states` are indices in rising order."""
    moves = positions.moves
    kept = np.isin(moves.owners, states)
    return Positions(
        select_observations(positions.observation, states),
        Moves(moves.codes[kept], _offsets(moves.counts[states])),
        None if positions.cells is None else positions.cells[kept],
        positions.features[kept],
    )


def select_observations(seen: Observation, states: np.ndarray) -> Observation:
    return Observation(
        {name: values[states] for name, values in seen.layers.items()},
        {name: values[states] for name, values in seen.counters.items()},
    )


def join_positions(parts: list[Positions]) -> Positions:
    """States of one level, end to end."""
    sizes = [len(part.moves.counts) for part in parts]
    cells = [part.cells for part in parts if part.cells is not None]
    return Positions(
        join_observations([part.observation for part in parts], sizes),
        Moves(
            np.concatenate([part.moves.codes for part in parts]),
            _offsets(np.concatenate([part.moves.counts for part in parts])),
        ),
        np.concatenate(cells) if cells else None,
        np.concatenate([part.features for part in parts]),
    )


def join_observations(parts: list[Observation], sizes: list[int]) -> Observation:
    """`sizes` is the number of states in each."""
    layers, counters = [part.layers for part in parts], [part.counters for part in parts]
    return Observation(_join_named(layers, sizes), _join_named(counters, sizes))


def _offsets(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def _join_named(parts: list[dict[str, np.ndarray]], sizes: list[int]) -> dict[str, np.ndarray]:
    """A name that a part lacks stands for zeros."""
    samples = {name: values for part in parts for name, values in part.items()}
    return {
        name: np.concatenate(
            [
                part[name] if name in part else np.zeros((size, *like.shape[1:]), like.dtype)
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
        for name, like in samples.items()
    }
