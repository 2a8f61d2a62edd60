"""A studio's table of level features: a row for each level, with its group and any numbers."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from levelcast.core.errors import LevelcastError
from levelcast.telemetry import values
from levelcast.telemetry.columns import SYNONYMS, Columns, is_among, key, level_fields, read_level
from levelcast.telemetry.database import among, database
from levelcast.telemetry.params import TableLayout, plain_name
from levelcast.telemetry.rates import some_levels
from levelcast.telemetry.raw_table import Table

TABLE = "features"

# A forecast that read these would be scored on what it was told.
_OUTCOMES = " ".join(
    f"{role} {SYNONYMS[role]}" for role in ("attempts", "wins", "losses", "rate", "players")
)
_ROW_NUMBER = re.compile(r"(unnamed|indexlevel)\d*|id|rowid|")
_TOTAL = "(grand )?totals?:?"
_SIGN = re.compile("^[-−]")


@dataclass(frozen=True)
class Features:
    """table: by level, its `group` and a column for each feature. Any cell may be missing."""

    path: Path
    table: pd.DataFrame
    notes: list[str]

    def of_levels(self, levels: Collection[str]) -> "Features":
        """Only the rows of these levels, of which there must be one."""
        known = self.table.index.isin(list(levels))
        if not known.any():
            raise LevelcastError(
                f"names none of the levels (it has {self.table.index[0]!r}, and they start with "
                f"{next(iter(levels))!r})",
                file=self.path,
                remedy="Spell each level alike in both",
            )
        notes = list(self.notes)
        if lacking := set(levels) - set(self.table.index):
            notes.append(f"{self.path.name} has no row for: {some_levels(lacking)}.")
        return replace(self, table=self.table[known], notes=notes)


def read_features(paths: Sequence[Path], layout: TableLayout) -> Features:
    with database() as db:
        columns = Columns.open(db, paths, ("level", "group"), layout)
        table = columns.table
        table.load(table.names)
        level = read_level(columns, None, None).sql
        table.keep(f"NOT coalesce(regexp_full_match(lower({level}), '{_TOTAL}'), false)")
        named_by = next(iter(level_fields(columns)))
        table.refuse(
            f"{level} IS NULL", named_by, "is not a level", "Fill it in, or remove the row"
        )
        firsts = f"SELECT min(pos) FROM {table.rows} GROUP BY {level}"
        table.refuse(f"pos NOT IN ({firsts})", named_by, "is listed twice", "Keep one of its rows")
        found, notes = {"group": columns.read("group", values.labels) or "NULL::VARCHAR"}, []
        for name in table.names:
            if name in {*level_fields(columns), *columns["group"]}:
                continue
            if _ROW_NUMBER.fullmatch(key(name)) or not values.cells(table, name):
                continue
            if is_among(name, _OUTCOMES):
                notes.append(f"The column {name!r} is no feature, since it comes from the players.")
            elif (number := _numbers(table, name)) is None:
                notes.append(f"The column {name!r} is no feature, since it holds no numbers.")
            elif found.setdefault(plain_name(name), number) != number:
                problem = f"two columns are named {plain_name(name)!r}"
                raise LevelcastError(problem, file=table.path, place="header", remedy="Rename one")
        if len(found) == 1 and not columns["group"]:
            columns.refuse_missing("group", "Give each level a group, or columns of numbers")
        rows = db.rows(
            f"SELECT {', '.join([level, *found.values()])} FROM {table.rows} ORDER BY pos"
        )
    if not rows:
        raise LevelcastError("has no rows", file=table.path, remedy="Add a row for each level")
    levels = pd.Index([row[0] for row in rows], name="level")
    frame = pd.DataFrame([row[1:] for row in rows], levels, list(found))
    return Features(table.path, frame.astype(dict.fromkeys(list(found)[1:], float)), notes)


def _numbers(table: Table, name: str) -> str | None:
    """An expression for a column of numbers, or of yes and no. None if it holds mostly text."""
    texts = values.cells(table, name)
    unsigned = {raw: re.sub(r"^(?=[.,]\d)", "0", _SIGN.sub("", it)) for raw, it in texts.items()}
    found: dict[str, float] = {}
    for raw, number in values.numbers(table, name, unsigned).items():
        if number is not None:
            found[raw] = -float(number) if _SIGN.match(texts[raw]) else float(number)
        elif (flag := values.flag(texts[raw])) is not None:
            found[raw] = float(flag)
    if len(found) < len(texts) / 2:
        return None
    bad = among(table.text(name), set(texts) - set(found))
    table.refuse(bad, name, "is not a number", "Write a number, or leave the cell empty")
    return table.db.lookup(table.text(name), found, "DOUBLE")
