"""What each player did at each level, and the traits that sum it up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from scipy import sparse

from levelcast.core.files import natural_order

_BATCH_ROWS = 1_000_000
_BLOCK_PLAYERS = 2_000

_FEWEST_ATTEMPTS = 100  # on each version, for a level to count as changed
_STANDARD_ERRORS = 3  # or a hard level would "change" by a few lucky wins
_KEYS = ["level", "current", "level_version"]


@dataclass(frozen=True)
class Histories:
    """Streams attempts.parquet. Only named players' counted attempts are read."""

    path: Path
    levels: list[str]  # that may be learnt from, in order
    played: pd.Series  # how many of them each player tried, by sorted id

    def players_with(self, fewest_levels: int) -> pd.Index:
        return self.played.index[self.played >= fewest_levels]

    def totals(self, players: pd.Index, levels: Sequence[str], *sums: str) -> list[np.ndarray]:
        """A (players, levels) matrix for each of `sums`: a column, or several joined by `+`."""
        totals = [np.zeros(len(players) * len(levels), np.float32) for _ in sums]
        columns = [name for each in sums for name in each.split("+")]
        for batch in _counted(self.path, columns):
            row, column = _places(batch["player"], players), _places(batch["level"], levels)
            wanted = (row >= 0) & (column >= 0)
            cells = row[wanted] * len(levels) + column[wanted]
            for total, each in zip(totals, sums, strict=True):
                for name in each.split("+"):
                    np.add.at(total, cells, batch[name].to_numpy()[wanted].astype(np.float32))
        return [total.reshape(len(players), len(levels)) for total in totals]

    def sparse_totals(self, players: pd.Index, *columns: str) -> list[sparse.csr_array]:
        """Like `totals` at `self.levels`, for many players who each tried few of them."""
        shape = len(players), len(self.levels)
        totals = [sparse.csr_array(shape) for _ in columns]
        for batch in _counted(self.path, list(columns)):
            row, column = _places(batch["player"], players), _places(batch["level"], self.levels)
            wanted = (row >= 0) & (column >= 0)
            cells = row[wanted], column[wanted]
            for index, name in enumerate(columns):
                totals[index] += sparse.csr_array((batch[name].to_numpy()[wanted], cells), shape)
        return totals


def read_histories(path: Path, levels: Sequence[str]) -> Histories:
    """Counts everyone's levels at a bit each, so that passers-by never get a row of a matrix."""
    players = pd.Index([], dtype=str)
    tried = np.zeros((0, len(levels) // 8 + 1), np.uint8)
    for batch in _counted(path, ["attempts"]):
        names = pd.Index(batch["player"].dictionary.to_pandas())
        if len(new := names[players.get_indexer(names) < 0]):
            players = players.append(new)
            tried = np.pad(tried, ((0, len(new)), (0, 0)))
        row, column = _places(batch["player"], players), _places(batch["level"], levels)
        wanted = (column >= 0) & (batch["attempts"].to_numpy() > 0)
        row, column = row[wanted], column[wanted]
        bits = (1 << (column & 7)).astype(np.uint8)
        np.bitwise_or.at(tried.reshape(-1), row * tried.shape[1] + (column >> 3), bits)
    played = pd.Series(np.bitwise_count(tried).sum(axis=1, dtype=np.int64), players)
    return Histories(path, list(levels), played[(played > 0) & (players != "")].sort_index())


def player_traits(histories: Histories, fewest_levels: int) -> pd.DataFrame:
    """The three numbers that describe each `player` to a network (Anghileri's 3.2 to 3.6).

    `success` and `boosters` are means of z-scores by level, and `levels` is how many were tried.
    """
    players = histories.players_with(fewest_levels)
    attempts, passes, boosters = histories.totals(
        players, histories.levels, "attempts", "passes", "boosters+extra_moves"
    )
    return pd.DataFrame(
        {
            "player": players,
            "success": player_means(standardise(success_rates(passes, attempts))),
            "boosters": player_means(standardise(per_attempt(boosters, attempts))),
            "levels": histories.played[players].to_numpy(),
        }
    )


def changed_levels(attempts: Path, most_change: float) -> list[str]:
    """Those whose rate differs from another version's by more than that share of the latter."""
    table = ds.dataset(attempts, format="parquet")
    if not table.count_rows(filter=~pc.field("current")):
        return []
    # `counted` is off for every other version, so both sides are judged afresh and alike.
    fair = (pc.field("source") == "player") & ~pc.field("assisted") & ~pc.field("censored")
    batches = table.to_batches([*_KEYS, "attempts", "passes"], fair, batch_readahead=1)
    parts = [batch.to_pandas().groupby(_KEYS, as_index=False).sum() for batch in batches]
    if not parts:
        return []
    sums = pd.concat(parts)
    new = _rates(sums[sums["current"]], ["level"])
    old = _rates(sums[~sums["current"]], ["level", "level_version"])
    pairs = old.merge(new, on="level", suffixes=("_old", "_new"))
    change = (pairs["rate_new"] - pairs["rate_old"]).abs()
    noise = np.sqrt(pairs["variance_old"] + pairs["variance_new"])
    drastic = (change > most_change * pairs["rate_old"]) & (change > _STANDARD_ERRORS * noise)
    return sorted(set(pairs.loc[drastic, "level"]), key=natural_order)


def _rates(sums: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    totals = sums.groupby(keys, as_index=False)[["attempts", "passes"]].sum()
    totals = totals[totals["attempts"] >= _FEWEST_ATTEMPTS]
    rate = (totals["passes"] / totals["attempts"]).clip(upper=1)
    return totals.assign(rate=rate, variance=rate * (1 - rate) / totals["attempts"])


def per_attempt(totals: np.ndarray, attempts: np.ndarray) -> np.ndarray:
    """NaN where the player did not try the level."""
    return np.divide(totals, attempts, out=np.full_like(totals, np.nan), where=attempts > 0)


def success_rates(passes: np.ndarray, attempts: np.ndarray) -> np.ndarray:
    rates = per_attempt(passes, attempts)
    return np.minimum(rates, 1, out=rates)  # a table of sums may hold a win without its attempt


def standardise(values: np.ndarray) -> np.ndarray:
    """Turns each column into z-scores, in place. Gaps stay, and a constant column becomes 0."""
    parts = [values[block] for block in blocks(len(values))]
    counts = np.maximum(sum((~np.isnan(part)).sum(axis=0) for part in parts), 1)
    values -= sum(np.nansum(part, axis=0, dtype=np.float64) for part in parts) / counts
    spread = np.sqrt(sum(np.nansum(part**2, axis=0, dtype=np.float64) for part in parts) / counts)
    values /= np.where(spread > 1e-6, spread, np.inf)
    return values


def fill_gaps(values: np.ndarray) -> np.ndarray:
    """Interpolates each row in place. Beyond its ends stands its mean, and in an empty row 0."""
    for row in values:
        missing = np.isnan(row)
        gaps, known = missing.nonzero()[0], (~missing).nonzero()[0]
        if not len(known):
            row[:] = 0
        elif len(gaps):
            seen = row[known]
            mean = seen.sum() / len(seen)
            row[gaps] = np.interp(gaps, known, seen, left=mean, right=mean)
    return values


def player_means(values: np.ndarray) -> np.ndarray:
    """Each row's mean without its gaps, or NaN if it has nothing else."""
    means = np.full(len(values), np.nan)
    for block in blocks(len(values)):
        counts = (~np.isnan(values[block])).sum(axis=1)
        totals = np.nansum(values[block], axis=1, dtype=np.float64)
        np.divide(totals, counts, out=means[block], where=counts > 0)
    return means


def blocks(count: int, size: int = _BLOCK_PLAYERS) -> list[slice]:
    """Pieces of a matrix that are small enough for NumPy to make copies of."""
    return [slice(start, start + size) for start in range(0, count, size)]


def _counted(path: Path, columns: list[str]) -> Iterator[pa.RecordBatch]:
    ids = ["player", "level"]
    with pq.ParquetFile(path, read_dictionary=ids, pre_buffer=False) as file:
        for batch in file.iter_batches(_BATCH_ROWS, columns=[*ids, "counted", *columns]):
            yield batch.filter(batch["counted"]) if batch["counted"].false_count else batch


def _places(ids: pa.DictionaryArray, among: pd.Index | Sequence[str]) -> np.ndarray:
    """Where each id stands in `among`, or -1."""
    index = among if isinstance(among, pd.Index) else pd.Index(among, dtype=str)
    return index.get_indexer(pd.Index(ids.dictionary.to_pandas()))[ids.indices.to_numpy()]
