"""Judged attempts of any number, a level or a lot of levels at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from levelcast.telemetry.lots import KEY, by_key, in_lots, keyed


def lots_by_level(
    batches: Iterable[pa.Table], levels: Sequence[str], scratch: Path
) -> Iterator[pa.Table]:
    """Each has all the rows of a stretch of `levels`. Rows of other levels are left out."""
    for lot in _lots(batches, levels, scratch):
        yield pa.concat_tables(lot).drop_columns(KEY)


def by_level(
    batches: Iterable[pa.Table], levels: Sequence[str], scratch: Path
) -> Iterator[tuple[str, pa.Table]]:
    """Those of `levels` that have rows, in order, each with its rows."""
    for lot in _lots(batches, levels, scratch):
        for rank, (table,) in by_key(lot):
            yield levels[rank], table.drop_columns(KEY)


def _lots(
    batches: Iterable[pa.Table], levels: Sequence[str], scratch: Path
) -> Iterator[list[pa.Table]]:
    def ranked(batch: pa.Table) -> pa.Table:
        ranks = pc.index_in(batch["level"], pa.array(levels, batch["level"].type))
        return keyed(batch.filter(ranks.is_valid()), ranks.drop_null().to_numpy())

    return in_lots(map(ranked, batches), range(len(levels)), scratch)
