"""The moves that a network learns from and is judged on: a sample of each level's."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, natural_order
from levelcast.core.seeds import generator, stable_hash
from levelcast.games.interface import Game, Level, Moves, Observation, Positions, positions_of
from levelcast.telemetry.database import database, parquet
from levelcast.telemetry.params import MovesPerLevel, SplitParams
from levelcast.telemetry.replay import ILLEGAL, has_states, turns
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_arrow, read_batches, write_arrow

# The best quarter of the players.


COLUMNS = ["level", "player", "attempts", "passes", "counted"]

_PRIOR_WINS = 2  # keeps one lucky win from making a player the best


def best_players(attempts: Callable[[], Iterable[pd.DataFrame]], levels: Sequence[str]) -> set[str]:
    """The quarter of players who need the fewest attempts for a win, given the levels they met.

    `attempts` gives the `COLUMNS` of the judged attempts in batches, and is called twice.
    """

    def counted() -> Iterable[pd.DataFrame]:
        return (each[each["counted"] & each["level"].isin(levels)] for each in attempts())

    totals = _sums(counted(), "level", ["attempts", "passes"])

    def expected(batch: pd.DataFrame) -> pd.DataFrame:
        named = batch[batch["player"] != ""]
        tried, passed = totals.reindex(named["level"]).to_numpy().T
        return named.assign(expected=named["attempts"] * passed / tried)

    players = _sums(map(expected, counted()), "player", ["passes", "expected"])
    skill = (players["passes"] + _PRIOR_WINS) / (players["expected"] + _PRIOR_WINS)
    return set(skill.nlargest(-(-len(skill) // 4)).index)


def _sums(batches: Iterable[pd.DataFrame], key: str, columns: list[str]) -> pd.DataFrame:
    parts: list[pd.DataFrame] = []
    for batch in batches:
        parts.append(batch.groupby(key)[columns].sum())
        if sum(map(len, parts)) > 2 * len(parts[0]):  # merging each time would be quadratic
            parts = [pd.concat(parts).groupby(key).sum()]
    return pd.concat(parts).groupby(key).sum()


# Picking states out of `Positions`, and joining those of one level.


def select_positions(positions: Positions, states: np.ndarray) -> Positions:
    """`states` are indices in rising order."""
    seen, moves = positions.observation, positions.moves
    kept = np.isin(moves.owners, states)
    return Positions(
        Observation(
            {name: values[states] for name, values in seen.layers.items()},
            {name: values[states] for name, values in seen.counters.items()},
        ),
        Moves(moves.codes[kept], _offsets(moves.counts[states])),
        None if positions.cells is None else positions.cells[kept],
        positions.features[kept],
    )


def join_positions(parts: list[Positions]) -> Positions:
    sizes = [len(part.moves.counts) for part in parts]
    cells = [part.cells for part in parts if part.cells is not None]
    return Positions(
        Observation(
            _join_named([part.observation.layers for part in parts], sizes),
            _join_named([part.observation.counters for part in parts], sizes),
        ),
        Moves(
            np.concatenate([part.moves.codes for part in parts]),
            _offsets(np.concatenate([part.moves.counts for part in parts])),
        ),
        np.concatenate(cells) if cells else None,
        np.concatenate([part.features for part in parts]),
    )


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


# The moves that a network learns from and is judged on: a sample of each level's.


PARTS = ("train", "validation", "test", "unseen")


def write_examples(
    tables: Path,
    split: Split,
    players: Literal["all", "best"],
    params: SplitParams,
    seed: int,
    target: Path,
) -> None:
    """Sample the moves that `ingest` wrote in `tables` into `target/<part>/<level>.parquet`."""
    levels = [*split.train, *split.held_out]
    with atomic(target) as draft:
        for part in PARTS:
            (draft / part).mkdir(parents=True)
        groups: Iterable[tuple[str, Sequence[set[str] | None]]] = ((it, [None]) for it in levels)
        if players == "best":
            groups = attempts_of(tables, [_best_of(tables, split.train)], levels)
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
            pairs = list(
                zip(table["player"].to_pylist(), table["attempt"].to_pylist(), strict=True)
            )
            yield (
                levels[place],
                [{attempt for player, attempt in pairs if player in own} for own in members],
            )


def draw_rows(
    table: pa.Table,
    level: str,
    split: Split,
    groups: Iterable[set[str] | None],
    caps: MovesPerLevel,
    seed: int,
) -> Iterator[dict[str, np.ndarray]]:
    """For each group of attempts (None is all), each part's rows of a level's moves, shuffled."""
    owners, ids = pd.factorize(table["attempt"].to_pandas())
    attempts = list(ids)
    quotas = caps.model_dump() if level in split.train else {"unseen": caps.test}
    parts = _parts_of(attempts, list(quotas.values()), seed)
    for wanted in groups:
        eligible = np.array([wanted is None or attempt in wanted for attempt in attempts])
        drawn = {}
        for number, (part, quota) in enumerate(quotas.items()):
            rows = np.flatnonzero((eligible & (parts == number))[owners])
            if len(rows):
                shuffled = generator(seed, "examples", level, part).permutation(rows)
                drawn[part] = shuffled[:quota].copy()  # a view would keep all the rows in memory
        yield drawn


def write_sample(table: pa.Table, rows: np.ndarray, target: Path) -> None:
    """The `rows`, with the rest of their attempts where those are needed for a replay."""
    needed = is_example = np.zeros(len(table), bool)
    is_example[rows] = True
    if not has_states(table):
        owners, _ = pd.factorize(table["attempt"].to_pandas())
        needed = np.isin(owners, owners[rows])
    write_arrow(table.append_column("is_example", pa.array(is_example)).filter(needed), target)


def read_examples(
    game: Game, levels: Mapping[str, Level], target: Path, part: str
) -> Iterator[tuple[Positions, np.ndarray]]:
    """For each level, its states and the index of the move chosen among each one's legal moves."""
    for positions, chosen, _ in read_with_attempts(game, levels, target, part):
        yield positions, chosen


def read_with_attempts(
    game: Game, levels: Mapping[str, Level], target: Path, part: str
) -> Iterator[tuple[Positions, np.ndarray, pa.ChunkedArray]]:
    """As `read_examples`, and the attempt that each state is from."""
    for path in sorted(
        (target / part).glob("*.parquet"), key=lambda path: natural_order(path.stem)
    ):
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


def _best_of(tables: Path, levels: list[str]) -> set[str]:
    path = tables / "attempts.parquet"
    best = best_players(lambda: (each.to_pandas() for each in read_batches(path, COLUMNS)), levels)
    if not best:
        raise LevelcastError(
            "names no players, so the best cannot be found",
            file=path,
            remedy="Add a player column to the raw attempts, or train on `players: all`",
        )
    return best


def _parts_of(attempts: list[str], quotas: list[int], seed: int) -> np.ndarray:
    """Each attempt's part, from its id alone, with odds in proportion to the quotas."""
    draws = np.array([stable_hash(seed, "part", attempt) / 2**64 for attempt in attempts])
    return np.searchsorted(np.cumsum(quotas)[:-1] / sum(quotas), draws)
