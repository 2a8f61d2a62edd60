"""DuckDB, which reads, sorts and joins tables of any size in bounded memory."""

import errno
import glob
import itertools
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from levelcast.core.errors import LevelcastError

if TYPE_CHECKING:
    import pyarrow as pa

MEMORY = "1200MB"  # beyond this, DuckDB works on disk

_MOST_THREADS = 4  # each needs its own share of the memory
_BATCH_ROWS, _SORTED_AT_ONCE = 100_000, 12_000_000


class Database:
    """Tables and views are passed around by name, as "relations" to select from.

    `folder` is for scratch files, and goes when the database does.
    """

    def __init__(self, connection: Any, folder: Path) -> None:
        self.connection, self.folder, self._numbers = connection, folder, itertools.count()

    def name(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    def rows(self, query: str) -> list[tuple]:
        return self.connection.execute(query).fetchall()

    def column(self, query: str) -> list[Any]:
        return [row[0] for row in self.rows(query)]

    def value(self, query: str) -> Any:
        return self.rows(query)[0][0]

    def any(self, query: str) -> bool:
        return bool(self.rows(f"SELECT 1 FROM ({query}) LIMIT 1"))

    def table(self, query: str, kind: str = "TABLE") -> str:
        """Stores the query's rows, and returns the name under which they can be selected."""
        self.rows(f"CREATE {kind} {(name := self.name(kind.lower()))} AS {query}")
        return name

    def view(self, query: str) -> str:
        return self.table(query, "VIEW")

    def table_of(self, rows: Iterable[Iterable[Any]], **types: str) -> str:
        """A table of Python's `rows`, whose columns have the given names and types."""
        records = [dict(zip(types, row, strict=True)) for row in rows]
        return self.table(f"SELECT unnest({constant(records, [types])}, recursive := true)")

    def lookup(self, key: str, values: Mapping[str, Any], kind: str, other: str = "NULL") -> str:
        """An expression for the value of the text `key`, or `other` where it has none."""
        if len(values) <= 4:
            cases = (
                f"WHEN {literal(text)} THEN {constant(value, kind)}"
                for text, value in values.items()
            )
            return f"(CASE {key} {' '.join(cases)} ELSE {other} END)" if values else other
        keys = f"SELECT unnest({constant(list(values), ['VARCHAR'])})"
        self.rows(f"CREATE TYPE {(enum := self.name('keys'))} AS ENUM ({keys})")
        found = constant(
            [values[text] for text in self.value(f"SELECT enum_range(NULL::{enum})")], [kind]
        )
        index = f"enum_code(try_cast({key} AS {enum}))"
        return f"(CASE WHEN {index} IS NULL THEN {other} ELSE {found}[{index}::BIGINT + 1] END)"

    def repeated(self, number: str, rows: str) -> list[int]:
        """The values that an expression of unsigned numbers has more than once among the `rows`."""
        found, partitions = [], self.value(f"SELECT count(*) FROM {rows}") // _SORTED_AT_ONCE + 1
        for part in range(partitions):  # NumPy sorts in a third of the time that grouping takes
            own = f"{partitions} = 1 OR n % {partitions} = {part}"
            query = f"SELECT {number} AS n FROM {rows} WHERE {own}"
            (numbers := self.connection.execute(query).fetchnumpy()["n"]).sort()
            found += numbers[1:][numbers[1:] == numbers[:-1]].tolist()
        return found

    def arrow(self, query: str) -> "pa.Table":
        return self.connection.sql(query).to_arrow_table()

    def batches(self, query: str) -> "pa.RecordBatchReader":
        """The query's rows a few at a time. Other queries may run meanwhile."""
        return self.connection.cursor().sql(query).to_arrow_reader(_BATCH_ROWS)

    def groups(self, query: str, key: str) -> Iterator[tuple[Any, "pa.Table"]]:
        """Each value of the column `key`, by which the query is sorted, with its rows."""
        import pyarrow as pa
        import pyarrow.compute as pc

        def runs() -> Iterator[tuple[Any, pa.RecordBatch]]:
            for batch in self.batches(query):
                encoded, start = pc.run_end_encode(batch[key]), 0
                for value, end in zip(encoded.values, encoded.run_ends.to_pylist(), strict=True):
                    yield value.as_py(), batch[start:end].drop_columns([key])
                    start = end

        for value, group in itertools.groupby(runs(), lambda run: run[0]):
            yield value, pa.Table.from_batches([batch for _, batch in group])


@contextmanager
def database(threads: int | None = None) -> Iterator[Database]:
    """It works in the system's temporary folder, so that no raw id is ever among the results."""
    import duckdb  # training reads examples without it

    with tempfile.TemporaryDirectory(prefix="levelcast-") as folder:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": MEMORY,
            "temp_directory": folder,
            "threads": threads or min(os.cpu_count() or 1, _MOST_THREADS),
        }
        try:
            with duckdb.connect(config=config) as connection:
                connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
                yield Database(connection, Path(folder))
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            if "max_temp_directory_size" in str(error) or os.strerror(errno.ENOSPC) in str(error):
                raise LevelcastError(
                    "the disk is full",
                    file=Path(folder).parent,
                    remedy="Free some space, or set TMPDIR to a folder on a larger disk",
                ) from None
            raise
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's answer to Ctrl-C
                raise KeyboardInterrupt from None
            raise


def literal(text: str) -> str:
    """Users' text enters a query only through this function."""
    return "('" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "')"


def parquet(path: Path) -> str:
    """The file as a relation. DuckDB would take a name such as `a[1]` for a pattern."""
    return f"read_parquet({literal(glob.escape(str(path.absolute())))}, hive_partitioning = false)"


def constant(value: Any, kind: Any) -> str:
    """A Python value of a type such as `"BIGINT"`, `["VARCHAR"]` or `[{"level": "VARCHAR"}]`."""
    return f"from_json({literal(json.dumps(value))}, {literal(json.dumps(kind))})"


def among(expression: str, texts: Iterable[str]) -> str:
    """A condition: the text `expression` is one of `texts`."""
    return f"coalesce({expression} IN (SELECT unnest({constant(list(texts), ['VARCHAR'])})), false)"
