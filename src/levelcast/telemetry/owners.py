"""What moves need to know of the attempts that they name, kept on disk and found by key."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from levelcast.telemetry import tables
from levelcast.telemetry.attempts import attempt_keys, key_pseudonyms
from levelcast.telemetry.lots import in_lots, keyed

_FIELDS = {"key": "u8", "position": "i8", "seed": "u8", "level": "i4", "moves_used": "i4"}
_RECORD = np.dtype(list((_FIELDS | {"wins": "i4", "censored": "?", "usable": "?"}).items()))


class Owners:
    """`add` every lot of judged attempts, `finish`, and then `find` them.

    `unhashed` holds, by key, the ids that are stored as they are.
    """

    def __init__(self, folder: Path, unhashed: Mapping[int, str]) -> None:
        self._folder, self._unhashed = folder, unhashed
        self._numbers: dict[str, int] = {}
        # The key 0 is that of no attempt, and keeps the files from being empty.
        np.zeros(1, _RECORD).tofile(folder / "unsorted")

    def add(self, judged: pd.DataFrame) -> None:
        named = judged[judged["key"] != 0]
        indices, levels = pd.factorize(named["level"])
        numbers = [self._numbers.setdefault(level, len(self._numbers)) for level in levels]
        named = named.assign(level=np.array(numbers, int)[indices])
        records = np.rec.fromarrays([named[name] for name in _RECORD.names or ()], dtype=_RECORD)
        with (self._folder / "unsorted").open("ab") as file:
            records.tofile(file)

    def finish(self) -> None:
        folder, step = self._folder, tables.BATCH_ROWS
        starts = range(0, (folder / "unsorted").stat().st_size, step * _RECORD.itemsize)
        batches = (np.fromfile(folder / "unsorted", _RECORD, step, offset=at) for at in starts)
        with (folder / "keys").open("wb") as keys, (folder / "records").open("wb") as records:
            for lot in in_lots(map(_as_table, batches), range(2**32), folder):
                table = pa.concat_tables(lot).sort_by("key")
                columns = [table[name].to_numpy() for name in _RECORD.names or ()]
                table["key"].to_numpy().tofile(keys)
                np.rec.fromarrays(columns, dtype=_RECORD).tofile(records)
        self._keys = np.memmap(folder / "keys", np.uint64, "r")
        self._records = np.memmap(folder / "records", _RECORD, "r")
        self.levels = np.array([*self._numbers, ""], object)

    def close(self) -> None:
        """Unmap the files, which Windows and NFS would otherwise refuse to remove."""
        for mapped in ("_keys", "_records"):
            vars(self).pop(mapped, None)

    def find(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each id's attempt, its index in `levels`, and whether it is usable. -1 is no attempt."""
        keys, indices = np.unique(attempt_keys(ids), return_inverse=True)
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        records = self._records[places]
        found = (records["key"] == keys) & (keys != 0)
        owners, levels = np.where(found, places, -1), np.where(found, records["level"], -1)
        return owners[indices], levels[indices], (found & records["usable"])[indices]

    def attempts(self, owners: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        """Those that `find` gave, once each and in the table's order, and each owner's row."""
        places, indices = np.unique(owners, return_inverse=True)
        records = self._records[places]
        order = np.argsort(records["position"])
        keys = records["key"][order]
        ids = list(map(self._unhashed.get, keys.tolist(), key_pseudonyms(keys)))
        return pd.DataFrame(records[order]).assign(attempt=ids), np.argsort(order)[indices]


def _as_table(records: np.ndarray) -> pa.Table:
    table = pa.table({name: records[name].copy() for name in _RECORD.names or ()})
    return keyed(table, records["key"] >> 32)
