"""A table's fields as Python values, through the readers that every command uses."""

from datetime import UTC, datetime, timedelta
from functools import partial

from levelcast.telemetry import values
from levelcast.telemetry.columns import Columns
from levelcast.telemetry.database import database
from levelcast.telemetry.params import INFERRED
from levelcast.telemetry.values import times

PARSERS = {
    "level": values.labels,
    "player": values.ids,
    "won": values.flags,
    "time": times,
    "released": partial(times, required=False),
    "score": values.counts,
    "seed": values.seeds,
}


def read_back(path, layout=INFERRED):
    """Each of the `PARSERS`' columns that the table has, and each row's file and number."""
    with database() as db:
        columns = Columns.open(db, [path], PARSERS, layout)
        table = columns.table
        table.load(dict.fromkeys(name for role in PARSERS for name in columns[role]))
        table.ids = columns["player"]
        read = {role: columns.read(role, parse) for role, parse in PARSERS.items()} | {"pos": "pos"}
        found = {
            role: db.column(f"SELECT {sql} FROM {table.rows} ORDER BY pos")
            for role, sql in read.items()
            if sql
        }
    if "time" in found:
        epoch = datetime(1970, 1, 1, tzinfo=UTC)
        found["time"] = [epoch + timedelta(microseconds=time) for time in found["time"]]
    return found, [table.locate(pos) for pos in found.pop("pos")]
