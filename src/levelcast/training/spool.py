"""Examples that are too many for memory, streamed from scratch Parquet files.

Each time the buffer fills, its examples are shuffled into the row groups of one file, so a row
group is a sample of many levels. An epoch takes the row groups of all the files in a new order,
a buffer's worth at a time. Boards are stored ready for a network, so the game runs only once.
"""

import hashlib
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import generator
from levelcast.networks.states import States
from levelcast.training.dataset import Dataset, Order, Source, concatenate

_GROUPS = 64  # in a file, and in a window
_OFFSETS = {"boards": "board_offsets"} | dict.fromkeys(
    ("codes", "cells", "features"), "move_offsets"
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


class Spool:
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
