"""Sorting more rows than memory holds into lots, each of which has all the rows of its keys.

Rows are dealt into piles on disk, and a pile that is too large is dealt again. What fits in one
lot never touches the disk.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

KEY = "lot_key"
LOT_BYTES = 64 << 20

_PILES = 256


def keyed(table: pa.Table, keys: np.ndarray) -> pa.Table:
    return table.append_column(KEY, pa.array(keys, pa.int64()))


def in_lots(tables: Iterable[pa.Table], keys: range, scratch: Path) -> Iterator[list[pa.Table]]:
    """Lots in order of their keys. Only a single key's rows make one larger than `LOT_BYTES`.

    The tables are `keyed`, and may differ in their columns. Among those that do not, the rows of a
    key stay in order.
    """
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        piles, held, size = _Piles(Path(folder), keys), [], 0
        for table in filter(len, tables):
            held.append(table)
            if (size := size + table.nbytes) > LOT_BYTES:
                piles.deal(held)
                held, size = [], 0
        if piles.sizes:
            piles.deal(held)
            held.clear()
            yield from piles.lots()
        elif held:
            yield held


def by_key(lot: Iterable[pa.Table], width: int = 1) -> list[tuple[int, list[pa.Table]]]:
    """The rows of each `key // width`, in order, as one table for each set of columns."""
    alike, found = defaultdict(list), defaultdict(list)
    for table in lot:
        alike[tuple(table.schema)].append(table)
    for table in map(pa.concat_tables, alike.values()):
        keys = table[KEY].to_numpy() // width
        if (np.diff(keys) < 0).any():
            order = np.argsort(keys, kind="stable")
            table, keys = table.take(order), keys[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        for start, count in zip(starts, np.diff(starts, append=len(keys)), strict=True):
            found[int(keys[start])].append(table.slice(start, count))
    return sorted(found.items())


class _Piles:
    """A file of Arrow streams for each stretch of `width` keys."""

    def __init__(self, folder: Path, keys: range) -> None:
        self._folder, self._width = folder, -(-len(keys) // _PILES)
        self.sizes: Counter[int] = Counter()

    def deal(self, tables: list[pa.Table]) -> None:
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        for pile, parts in by_key(tables, self._width):
            with (self._folder / str(pile)).open("ab") as file:
                for part in parts:
                    self.sizes[pile] += part.nbytes
                    with pa.ipc.new_stream(file, part.schema, options=options) as stream:
                        stream.write_table(part)

    def lots(self) -> Iterator[list[pa.Table]]:
        lot: list[pa.Table] = []
        held = 0
        for pile, size in sorted(self.sizes.items()):
            if lot and held + size > LOT_BYTES:
                yield lot
                lot, held = [], 0
            if size > LOT_BYTES and self._width > 1:
                keys = range(pile * self._width, (pile + 1) * self._width)
                yield from in_lots(self._take(pile), keys, self._folder)
            else:
                lot += self._take(pile)
                held += size
        if lot:
            yield lot

    def _take(self, pile: int) -> Iterator[pa.Table]:
        path = self._folder / str(pile)
        with pa.OSFile(str(path)) as file:
            while file.tell() < file.size():
                yield pa.ipc.open_stream(file).read_all()
        path.unlink()
