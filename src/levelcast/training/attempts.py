"""The attempts that examples come from, out of a table that may be larger than memory."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from levelcast.telemetry.tables import read_batches


def attempts_in(tables: Path, examples: Iterable[Path], columns: list[str]) -> pd.DataFrame:
    """The rows of `tables`' attempts that own a move in any of the files of `examples`."""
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
