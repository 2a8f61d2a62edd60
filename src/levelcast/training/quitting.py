"""Learning when players restart or give up, from a split's examples."""

import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from levelcast.agents.imitation import Quitting, active_inputs, input_sizes
from levelcast.core.files import natural_order
from levelcast.games.interface import Game, Level, moves_allowed, positions_of
from levelcast.telemetry.replay import could_go_on, turns
from levelcast.telemetry.tables import read_arrow, read_batches
from levelcast.training.replays import Replays

_RIDGE = 30.0
_COLUMNS = ["attempt", "level", "wins", "censored", "moves_used"]
_MOST_MOVES = 1_000_000  # the regression holds them all, and has only a few hundred weights
_FEWEST_QUITS = 20
# Giving up is a habit of players. What looks like it on only a few levels is more likely a loss
# that the stored states do not reproduce.
_LEAST_SHARE_OF_LEVELS = 0.25


class _Marked(NamedTuple):
    """A level's examples, and for each row what followed it. Both are false outside the sample."""

    level: Level
    path: Path
    went_on: np.ndarray
    quit: np.ndarray


def learn_quitting(
    game: Game,
    levels: Mapping[str, Level],
    attempts: pd.DataFrame,
    examples: Path,
    replays: Replays | None = None,
) -> Quitting | None:
    """Fits the probability of giving up after a move.

    Args:
        attempts: What `sampled_attempts` gives.
        examples: The folder that `write_examples` wrote.
        replays: Saves replaying the examples again.

    Returns:
        None unless enough attempts were abandoned.
    """
    logged = attempts[(attempts["attempt"] != "") & (attempts["moves_used"] > 0)]
    if logged.empty:
        return None
    limits = logged["level"].map({name: moves_allowed(level) for name, level in levels.items()})
    lost_early = (logged["wins"] == 0) & ~logged["censored"] & (logged["moves_used"] < limits)
    if lost_early.sum() < _FEWEST_QUITS:
        return None
    by_level = dict(iter(logged.assign(lost_early=lost_early).groupby("level")))
    marked = [
        _mark(game, levels[path.stem], by_level[path.stem], path)
        for path in _in_order(examples / "train")
        if path.stem in by_level
    ]
    quits = np.array([each.quit.sum() for each in marked])
    too_few = quits.sum() < _FEWEST_QUITS or np.mean(quits > 0) < _LEAST_SHARE_OF_LEVELS
    if too_few or not any(each.went_on.any() for each in marked):
        return None
    parts = [decisions for each in marked for decisions in _describe(game, each, replays)]
    return _fit(game, *map(np.concatenate, zip(*parts, strict=True)))


def sampled_attempts(tables: Path, examples: Path) -> pd.DataFrame:
    """What `learn_quitting` needs of the attempts. Of a large sample, only every n-th level's."""
    files = _in_order(examples / "train")
    moves = sum(len(batch) for path in files for batch in read_batches(path, ["step"]))
    return attempts_in(tables, files[:: max(1, math.ceil(moves / _MOST_MOVES))], _COLUMNS)


def attempts_in(tables: Path, examples: Iterable[Path], columns: list[str]) -> pd.DataFrame:
    """The rows of `tables`' attempts that own a move in any of the files of `examples`.

    The table may be larger than memory.
    """
    owners = [
        batch["attempt"].cast(pa.string()).unique()
        for path in examples
        for batch in read_batches(path, ["attempt"])
    ]
    wanted = pa.chunked_array(owners, pa.string())
    rows = [
        batch.filter(pc.is_in(batch["attempt"].cast(pa.string()), wanted))
        for batch in read_batches(tables / "attempts.parquet", columns)
    ]
    return pa.concat_tables(rows).to_pandas()


def _fit(game: Game, features: np.ndarray, made: np.ndarray, quit: np.ndarray) -> Quitting:
    # Imported here, so that a study whose players never give up does not wait for them.
    from scipy.sparse import csr_array
    from sklearn.linear_model import LogisticRegression

    sizes = tuple(input_sizes(game).values())
    active = active_inputs(sizes, features, made)
    rows = np.arange(0, active.size + 1, len(sizes))
    inputs = csr_array((np.ones(active.size), active.ravel(), rows), (len(active), sum(sizes)))
    fitted = LogisticRegression(C=1 / _RIDGE, tol=1e-6, max_iter=1000).fit(inputs, quit)
    return Quitting(sizes, fitted.coef_[0], float(fitted.intercept_[0]))


def _in_order(part: Path) -> list[Path]:
    return sorted(part.glob("*.parquet"), key=lambda path: natural_order(path.stem))


def _mark(game: Game, level: Level, attempts: pd.DataFrame, path: Path) -> _Marked:
    table = read_arrow(path)
    owners = attempts.set_index("attempt").reindex(table["attempt"].to_pandas())
    played, sampled = table["step"].to_numpy() + 1, table["is_example"].to_numpy()
    used = owners["moves_used"].to_numpy(float)
    quit = sampled & (played == used) & owners["lost_early"].eq(True).to_numpy()
    if quit.any():
        suspects = owners.index.isin(owners.index[quit])
        quit[quit] = could_go_on(game, level, table.filter(pa.array(suspects)))
    # From the limit on, a player who leaves cannot be told from one whom the game stopped.
    went_on = sampled & (played < used) & (played < moves_allowed(level))
    return _Marked(level, path, went_on, quit)


def _describe(
    game: Game, marked: _Marked, replays: Replays | None
) -> Iterator[tuple[np.ndarray, ...]]:
    """Moves after which the game went on: their features, the moves before, and who then left."""
    table = read_arrow(marked.path)
    steps, decided = table["step"].to_numpy(), marked.went_on | marked.quit
    if replays and (found := replays.select(marked.path.stem, table, decided)):
        positions, chosen, rows = found
        played = positions.moves.offsets[:-1] + chosen
        yield positions.features[played], steps[rows], marked.quit[rows]
        return
    for turn in turns(game, marked.level, table):
        if (kept := decided[turn.rows]).any():
            played = turn.moves.offsets[turn.members[kept]] + turn.chosen[kept]
            features, rows = positions_of(game, turn.batch, turn.moves).features, turn.rows[kept]
            yield features[played], steps[rows], marked.quit[rows]
