"""Players' moves as batches, from memory or streamed from scratch files."""

import hashlib
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import generator
from levelcast.games.interface import Game, Positions
from levelcast.networks.module import Encoded, Network, encoded
from levelcast.networks.states import States, join, pack

LevelExamples = tuple[Positions, np.ndarray] | tuple[Positions, np.ndarray, np.ndarray]
"""A level's states, the moves chosen in them, and for a conditioned network who chose them."""

Order = Callable[[int], np.ndarray]
"""Puts the numbers below a count in some order."""


_GROUPS = 64  # in a file, and in a window
_OFFSETS = {"boards": "board_offsets"} | dict.fromkeys(
    ("codes", "cells", "features"), "move_offsets"
)


class Source(Protocol):
    """Examples, of which memory may hold only a window at a time."""

    def __len__(self) -> int: ...

    def digest(self) -> str:
        """A hash of the examples."""

    def windows(self, batch: int, order: Order) -> Iterator["Dataset"]:
        """Every example once. Each window but the last holds whole batches."""


@dataclass(frozen=True)
class Dataset:
    """chosen: int64 (n,), the played move's place among each state's legal moves.

    traits: float32 (n, traits), of each state's player.
    """

    states: States
    chosen: np.ndarray
    traits: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.chosen)

    def arrays(self) -> dict[str, np.ndarray]:
        traits = {} if self.traits is None else {"traits": self.traits}
        return {**self.states._asdict(), "chosen": self.chosen, **traits}

    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    def digest(self) -> str:
        digest = hashlib.sha256()
        for array in self.arrays().values():
            digest.update(array.reshape(-1).data)
        return digest.hexdigest()

    def windows(self, batch: int, order: Order) -> Iterator["Dataset"]:
        yield self


def dataset_of(game: Game, level: LevelExamples) -> Dataset:
    positions, chosen, *traits = level
    counts = positions.moves.counts
    if len(chosen) != len(counts) or ((chosen < 0) | (chosen >= counts)).any():
        raise ValueError("each state needs the place of one of its legal moves")
    players = np.ascontiguousarray(traits[0], np.float32) if traits else None
    return Dataset(pack(game, positions), chosen.astype(np.int64), players)


def concatenate(parts: Sequence[Dataset]) -> Dataset:
    traits = [part.traits for part in parts if part.traits is not None]
    return Dataset(
        join([part.states for part in parts]),
        np.concatenate([part.chosen for part in parts]),
        np.concatenate(traits) if traits else None,
    )


def gather(levels: Iterable[Dataset], buffer_bytes: float, folder: Path, seed: int) -> Source:
    """The levels' examples: in memory if they fit the buffer, or else in files in `folder`."""
    spool, size = Spool(folder, seed), 0
    held: list[Dataset] = []
    for level in levels:
        if size > buffer_bytes:
            spool.write(held)
            held, size = [], 0
        held.append(level)
        size += level.nbytes()
    if held and not len(spool):
        return concatenate(held)
    if held:
        spool.write(held)
    return spool


class Batch(NamedTuple):
    """played: which of the m legal moves each of the n states' players made, (n,).

    weight: 1, or 0 for a stand-in on a device that a short last batch does not reach.
    """

    states: Encoded
    played: torch.Tensor
    weight: int


@dataclass
class Batches:
    """One pass over examples, on the network's device.

    order: called as a pass starts, for the order of that pass.
    rank, ranks: every device meets the same batches of `size`, and takes its own share of each.
    """

    network: Network
    data: Source
    size: int
    order: Callable[[], Order] = lambda: np.arange
    rank: int = 0
    ranks: int = 1

    def __len__(self) -> int:
        return math.ceil(len(self.data) / self.size)

    def __iter__(self) -> Iterator[Batch]:
        order = self.order()
        for window in self.data.windows(self.size, order):
            for picks in np.split(order(len(window)), range(self.size, len(window), self.size)):
                yield self._batch(window, np.sort(picks))  # memory is read in one sweep
            del window  # before the next is read

    def _batch(self, data: Dataset, picks: np.ndarray) -> Batch:
        weight = int(self.rank < len(picks))
        own = np.ascontiguousarray(picks[self.rank :: self.ranks] if weight else picks[:1])
        states = encoded(self.network, data.states, own)
        device, offsets = states.owners.device, data.states.move_offsets
        if data.traits is not None:
            states.inputs.append(torch.as_tensor(data.traits[own], device=device))
        counts = offsets[own + 1] - offsets[own]
        played = np.cumsum(counts) - counts + data.chosen[own]
        return Batch(states, torch.as_tensor(played, device=device), weight)


class Spool:
    """Examples that are too many for memory, in scratch Parquet files.

    Each time the buffer fills, its examples are shuffled into the row groups of one file, so a row
    group is a sample of many levels. An epoch takes the row groups of all the files in a new order,
    a buffer's worth at a time. Boards are stored ready for a network, so the game runs only once.
    """

    def __init__(self, folder: Path, seed: int) -> None:
        self._folder, self._seed = folder, seed
        self._groups: list[tuple[Path, int]] = []
        self._forms: dict[str, np.ndarray] = {}  # empty arrays, for their types and shapes
        self._count, self._digest = 0, ""

    def __len__(self) -> int:
        return self._count

    def digest(self) -> str:
        return self._digest

    def write(self, levels: list[Dataset]) -> None:
        table = pa.concat_tables(map(_table_of, levels)).combine_chunks()
        order = generator(self._seed, "spool", self._count).permutation(len(table))
        groups = np.array_split(order, min(_GROUPS, len(table)))
        path = self._folder / f"{self._count}.parquet"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with pq.ParquetWriter(
                path, table.schema, compression="zstd", use_dictionary=False, write_statistics=False
            ) as writer:
                for rows in groups:
                    writer.write_table(table.take(rows), row_group_size=len(rows))
        except OSError as error:
            remedy = "Make room on its disk, or sample fewer moves per level"
            raise LevelcastError(f"cannot be written ({error})", file=path, remedy=remedy) from None
        self._groups += [(path, group) for group in range(len(groups))]
        self._forms = {name: array[:0].copy() for name, array in levels[0].arrays().items()}
        self._count += len(table)
        digests = " ".join([self._digest, *(level.digest() for level in levels)])
        self._digest = hashlib.sha256(digests.encode()).hexdigest()

    def windows(self, batch: int, order: Order) -> Iterator[Dataset]:
        groups = [self._groups[index] for index in order(len(self._groups))]
        left_over: list[pa.Table] = []
        for start in range(0, len(groups), _GROUPS):
            read = itertools.starmap(_read_group, groups[start : start + _GROUPS])
            table = pa.concat_tables([*left_over, *read])
            is_last = start + _GROUPS >= len(groups)
            whole = len(table) if is_last else len(table) - len(table) % batch
            left_over, table = [table.slice(whole)], table.slice(0, whole).combine_chunks()
            if whole:
                yield _dataset_of(table, self._forms)
            del table  # before the next is read


def _read_group(path: Path, group: int) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read_row_group(group, use_threads=False)


def _table_of(data: Dataset) -> pa.Table:
    """A row for each state, which holds its share of each array as bytes."""
    arrays, columns = data.arrays(), {}
    for name, array in arrays.items():
        if name not in _OFFSETS.values():
            offsets = arrays[_OFFSETS[name]] if name in _OFFSETS else np.arange(len(data) + 1)
            buffers = [offsets * array[:1].nbytes, array.reshape(-1)]
            columns[name] = pa.Array.from_buffers(
                pa.large_binary(), len(data), [None, *map(pa.py_buffer, buffers)]
            )
    return pa.table(columns)


def _dataset_of(table: pa.Table, forms: dict[str, np.ndarray]) -> Dataset:
    arrays, ends = {}, {}
    for name in table.column_names:
        (column,) = table[name].chunks
        _, offsets, content = column.buffers()
        own = np.frombuffer(offsets, np.int64)[column.offset :][: len(table) + 1]
        arrays[name] = np.frombuffer(content, np.uint8)[own[0] : own[-1]].view(forms[name].dtype)
        ends[name] = (own - own[0]) // forms[name].itemsize
    offsets = {"board_offsets": ends["boards"], "move_offsets": ends["codes"]}
    for name, flat in arrays.items():
        count = offsets[_OFFSETS[name]][-1] if name in _OFFSETS else len(table)
        arrays[name] = flat.reshape(count, *forms[name].shape[1:])
    chosen, traits = arrays.pop("chosen"), arrays.pop("traits", None)
    return Dataset(States(**arrays, **offsets), chosen, traits)
